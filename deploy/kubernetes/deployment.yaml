apiVersion: apps/v1
kind: Deployment
metadata:
  name: mcpkeep
spec:
  # The number of replicas is the autoscaler's to set.
  selector:
    matchLabels:
      app.kubernetes.io/name: mcpkeep
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: mcpkeep
    spec:
      # The pause before the stop, the drain, and time to stop the servers.
      terminationGracePeriodSeconds: 80
      # Servers would get both.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7427
        runAsGroup: 7427
        fsGroup: 7427
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: mcpkeep
      containers:
        - name: mcpkeep
          image: mcpkeep
          args:
            - serve
            - --config=/etc/mcpkeep/mcp.json
            - --host=0.0.0.0
            - --port=7427
            - --api-key-file=/run/secrets/mcpkeep/api-keys
            - --session-secret-file=/run/secrets/mcpkeep/session-secret
            - --drain=60
            - --log-format=json
          envFrom:
            # The values of the variables that the config names.
            - secretRef:
                name: mcpkeep-servers
                optional: true
          ports:
            - name: http
              containerPort: 7427
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              # Nodes go on sending new connections until they learn that the pod is ending.
              exec:
                command: [sleep, "5"]
          # Nearly all of this is for the servers: size it by yours.
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/mcpkeep, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/mcpkeep, readOnly: true}
            - {name: home, mountPath: /var/lib/mcpkeep}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap:
            name: mcpkeep
        - name: secrets
          secret:
            secretName: mcpkeep
            defaultMode: 0440
            items:
              - {key: api-keys, path: api-keys}
              - {key: session-secret, path: session-secret}
        - name: home
          emptyDir: {}
        - name: tmp
          emptyDir: {}
