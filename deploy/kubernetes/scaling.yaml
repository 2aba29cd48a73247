apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: mcpkeep
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: mcpkeep
  minReplicas: 2
  maxReplicas: 10
  metrics:
    # A pod's CPU includes that of its servers.
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
  behavior:
    # A pod that goes takes its warm servers with it.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: mcpkeep
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: mcpkeep
