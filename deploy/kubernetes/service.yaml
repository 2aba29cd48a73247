apiVersion: v1
kind: Service
metadata:
  name: mcpkeep
spec:
  selector:
    app.kubernetes.io/name: mcpkeep
  ports:
    - name: http
      port: 7427
      targetPort: http
  # For what needs affinity (see docs/deploy.md), make this ClientIP.
  sessionAffinity: None
