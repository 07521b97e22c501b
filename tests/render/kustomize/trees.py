"""A base and an overlay to vary, and the renderer run on dictionaries of files."""

from textwrap import indent

from bot.config import parse_config
from bot.render.kustomize import render_kustomizations
from bot.render.rendering import Request
from bot.trees.memory import MemoryTree
from bot.trees.workspace import Cache, Workspace
from tests.harness import as_bytes
from tests.samples import crd

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: app
        image: example.com/web:1
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop: [ALL]
"""
CRD = crd("size")
POD = ("spec", "template", "spec")
BASE = {"base/kustomization.yaml": "resources:\n- web.yaml\n", "base/web.yaml": DEPLOYMENT}
TOP = "prod/kustomization.yaml"


def config_map(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"


def pod_patch(text, name="web"):
    head = f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\nspec:\n  template:\n    spec:\n"
    return head + indent(text, " " * 6)


def overlay(settings="", **files):
    """`settings` follow the entry of the base, and each keyword is a file beside them."""
    return {**BASE, TOP: f"resources:\n- ../base\n{settings}", **{f"prod/{k}.yaml": v for k, v in files.items()}}


def patched(patch):
    return overlay("patches:\n- path: patch.yaml\n  target: {kind: Deployment}\n", patch=patch)


def inline(patch):
    return overlay("patches:\n- target: {kind: Deployment}\n  patch: |-\n" + indent(patch, "    "))


class Tree(MemoryTree):
    """Records its reads. `links` are the files whose content is a link's target."""

    def __init__(self, files, links=()):
        super().__init__(as_bytes(files))
        self.links = links
        self.batches = []

    def entries(self):
        return {path: entry._replace(is_link=path in self.links) for path, entry in super().entries().items()}

    def read(self, paths):
        self.batches.append(list(paths))
        return super().read(paths)


def render(head, base=None, config="", cache=None):
    cache = cache or Cache()
    old, new = (Workspace(side if isinstance(side, Tree) else Tree(side), cache) for side in (base or {}, head))
    touched = frozenset(path for path, _ in old.entries.items() ^ new.entries.items())
    return render_kustomizations(Request(old, new, touched, parse_config(config.encode())))


def only_unit(head, base=None):
    (unit,) = render(head, base)[1].units
    return unit


def resource(head, kind="Deployment"):
    unit = only_unit(head)
    assert unit.failure is None
    (found,) = [each for each in unit.resources if each.kind == kind]
    return found


def line_at(files, location):
    return location.path, files[location.path].splitlines()[location.line - 1].strip()


def folders(rendering):
    return [unit.path for unit in rendering.units]
