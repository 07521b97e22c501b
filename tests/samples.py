"""Manifests that pass every rule, unless a test asks for a fault."""

from textwrap import indent

CONFIG = ".github/manifest-review.yml"


def deployment(name="web", pod="", security="", container="app"):
    """`pod` goes into the pod's spec on line 13, `security` into its security context on the line after that."""
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {name}
spec:
  selector:
    matchLabels: {{app: web}}
  template:
    metadata:
      labels: {{app: web}}
    spec:
      serviceAccountName: web
{indent(pod, " " * 6)}\
      securityContext:
{indent(security, " " * 8)}\
        runAsNonRoot: true
        seccompProfile: {{type: RuntimeDefault}}
      containers:
      - name: {container}
        image: example.com/web:1
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {{drop: [ALL]}}
"""


def on_host_network(name="web"):
    """One error, on line 13, with no patch."""
    return deployment(name, pod="hostNetwork: true\n")


def with_fixed_uid(name="web"):
    """One warning, on line 14, with an unsafe patch."""
    return deployment(name, security="runAsUser: 1000\n")


def with_known_user(text):
    """Its image runs as a number other than 0, which makes the patch of `with_fixed_uid` safe."""
    return text.replace("example.com/web:1", "gcr.io/distroless/static:nonroot")


def crd(*fields):
    properties = "".join(f"              {field}:\n                type: string\n" for field in fields)
    return f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: caches.example.com
spec:
  group: example.com
  names: {{kind: Cache, plural: caches}}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
{properties}"""
