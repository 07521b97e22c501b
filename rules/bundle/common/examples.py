"""A small bundle for this family's examples."""

CSV_PATH = "bundle/manifests/cache.clusterserviceversion.yaml"


def csv(*, account: str = "cache-operator", supported: str = "true", more: str = "") -> str:
    return f"""\
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: cache.v1.0.0
spec:
  displayName: Cache
  installModes:
  - type: AllNamespaces
    supported: {supported}
  install:
    strategy: deployment
    spec:
      permissions:
      - serviceAccountName: cache-operator
        rules: []
      deployments:
      - name: cache-operator
        spec:
          template:
            spec:
              serviceAccountName: {account}
{more}"""


def manifest(kind: str, name: str, namespace: str = "") -> str:
    text = f"apiVersion: v1\nkind: {kind}\nmetadata:\n  name: {name}\n"
    return f"{text}  namespace: {namespace}\n" if namespace else text


BUNDLE = {CSV_PATH: csv()}
