apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: backup-operator.v1.0.0
spec:
  displayName: Backup Operator
  version: 1.0.0
  customresourcedefinitions:
    owned:
    - {name: backups.data.example.com, version: v1, kind: Backup}
  installModes:
  - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
    spec:
      clusterPermissions:
      - serviceAccountName: controller-manager
        rules:
        - apiGroups: [data.example.com]
          resources: [backups]
          verbs: [get, list, watch]
      deployments:
      - name: controller-manager
        spec:
          selector:
            matchLabels:
              app: backup-operator
          template:
            metadata:
              labels:
                app: backup-operator
            spec:
              serviceAccountName: controller-manager
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              containers:
              - name: manager
                image: controller:latest
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop: [ALL]
