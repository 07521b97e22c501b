apiVersion: v1
kind: ServiceAccount
metadata:
  name: backup-worker
  namespace: backups
