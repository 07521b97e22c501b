apiVersion: apps/v1
kind: Deployment
metadata:
  name: manifest-review
spec:
  # SQLite serves one process. With a PostgreSQL DATABASE_URL in the Secret, drop the volume and run more.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: manifest-review
  template:
    metadata:
      labels:
        app.kubernetes.io/name: manifest-review
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: server
        image: manifest-review
        envFrom:
        - secretRef:
            name: manifest-review
            optional: true # Without it, the set-up page registers an App.
        ports:
        - name: http
          containerPort: 3000
        readinessProbe:
          httpGet:
            path: /healthz
            port: http
        # /healthz fails while the database is down, which a restart would not mend.
        livenessProbe:
          initialDelaySeconds: 20
          tcpSocket:
            port: http
        resources:
          requests:
            cpu: 250m
            memory: 512Mi
          limits:
            memory: 3Gi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: data
          mountPath: /data
        - name: scratch
          mountPath: /tmp
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: manifest-review
      - name: scratch
        emptyDir:
          sizeLimit: 1Gi
