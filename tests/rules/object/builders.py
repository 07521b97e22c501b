"""Valid manifests, into which a test writes one mistake."""

from tests.harness import review
from tests.programs import require

PATH = "deploy/app.yaml"
TEMPLATE = "chart/templates/app.yaml"

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: main
          image: example.com/web:1.0
          imagePullPolicy: Always
          env:
            - name: LEVEL
              value: info
          resources:
            limits:
              memory: 128Mi
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: cache
              mountPath: /cache
      volumes:
        - name: cache
          emptyDir: {}
"""


def changed(old, new, text=DEPLOYMENT):
    assert old in text
    return text.replace(old, new, 1)


def chart(template, values="{}\n"):
    require("helm")
    return {
        "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        "chart/values.yaml": values,
        TEMPLATE: template,
    }


def target(version):
    return {".github/manifest-review.yml": f'kubernetes: "{version}"\n'}


def of_family(head, base=None):
    return [finding for finding in review(head, base).findings if finding.rule.startswith("object/")]


def only_finding(head, base=None):
    """Of any rule: one mistake is told once."""
    [finding] = [it for it in review(head, base).findings if it.severity != "notice"]
    return finding
