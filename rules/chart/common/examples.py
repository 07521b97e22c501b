"""The chart of the rules' examples."""

METADATA = {"chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n"}
TEMPLATE, VALUES = "chart/templates/config.yaml", "chart/values.yaml"


def config_map(*lines: str) -> str:
    return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n" + "".join(f"  {it}\n" for it in lines)
