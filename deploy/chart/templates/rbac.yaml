{{- if .Values.backend.manages }}
{{- $name := printf "%s-%s-backend" .Release.Namespace .Release.Name }}
# Cluster-wide, since the backend makes a namespace for each top-level resource.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  {{- range prepend .Values.backend.manages (dict "apiGroups" (list "") "resources" (list "namespaces")) }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list, watch, create, patch, delete]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ .Release.Name }}-backend, namespace: {{ quote .Release.Namespace }}}
{{- end }}
