"""What the examples of this family are made of."""

API_REFERENCE = "https://kubernetes.io/docs/reference/kubernetes-api/"


def service(port: str) -> str:
    return f"apiVersion: v1\nkind: Service\nmetadata:\n  name: web\nspec:\n  ports:\n    - {port}\n"
