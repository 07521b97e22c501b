"""Short manifests for this family's examples."""


def cluster_role(*rules: tuple[str, str, str]) -> str:
    """Each rule is its group, resources and verbs."""
    text = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: cache-operator\nrules:\n"
    return text + "".join("- apiGroups: [{}]\n  resources: [{}]\n  verbs: [{}]\n".format(*rule) for rule in rules)


def binding(role: str, *, name: str = "cache-operator", namespace: str = "cache") -> str:
    return f"""\
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {name}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {role}
subjects:
- kind: ServiceAccount
  name: cache-operator
""" + (f"  namespace: {namespace}\n" if namespace else "")
