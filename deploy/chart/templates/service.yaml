{{- $labels := include "armature.labels" (dict "release" .Release.Name "component" "frontend") -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-frontend
  labels: {{- $labels | nindent 4 }}
  annotations: {{- toYaml .Values.service.annotations | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- $labels | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
