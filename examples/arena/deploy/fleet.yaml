apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: arena
spec:
  replicas: 2
  template:
    spec:
      ports:
        - name: game
          portPolicy: Dynamic
          protocol: UDP
          containerPort: 7777
      # The server pings each second, but not in the ten seconds at most that it takes to send its players away.
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 4
      template:
        metadata:
          annotations:
            prometheus.io/scrape: "true"
            prometheus.io/port: "9090"
        spec:
          terminationGracePeriodSeconds: 30
          containers:
            - name: arena
              image: arena-server:0.1.0
              args:
                - --agones
                - --bind=0.0.0.0:7777
                - --metrics=0.0.0.0:9090
                - --seconds=600
              # Here and not with the game's port, which Agones opens on the node.
              ports:
                - name: metrics
                  protocol: TCP
                  containerPort: 9090
              resources:
                requests:
                  cpu: 250m
                  memory: 128Mi
                limits:
                  memory: 256Mi
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities:
                  drop: [ALL]
