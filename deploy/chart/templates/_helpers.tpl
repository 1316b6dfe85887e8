{{- define "armature.labels" -}}
app.kubernetes.io/name: armature
app.kubernetes.io/instance: {{ .release | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "armature.frontendArgs" -}}
- --listen=:8443
- --tls-cert=/etc/armature/tls/tls.crt
- --tls-key=/etc/armature/tls/tls.key
- --auth={{ .mode }}
{{- if eq .mode "client-cert" }}
- {{ printf "--client-certs=%s" (required "set auth.clientCerts" .clientCerts) | quote }}
{{- else if eq .mode "jwt" }}
- {{ printf "--jwt-issuer=%s" (required "set auth.jwt.issuer" .jwt.issuer) | quote }}
- {{ printf "--jwt-audience=%s" (required "set auth.jwt.audience" .jwt.audience) | quote }}
- {{ printf "--jwt-app-ids=%s" (required "set auth.jwt.appIds" (join "," .jwt.appIds)) | quote }}
{{- else }}
{{- fail "auth.mode must be client-cert or jwt" }}
{{- end }}
{{- end }}
