apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: manifest-review
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 1Gi
