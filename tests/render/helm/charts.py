"""Small charts, and ways to render and edit them."""

import io
import tarfile

from bot.config import parse_config
from bot.render.helm import render_charts
from bot.render.rendering import Request
from bot.trees.workspace import Cache, Workspace
from rules.lib.yaml.text import apply_line_edits
from tests.harness import as_bytes, tree

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      {{- with .Values.podSecurityContext }}
      securityContext:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      containers:
        - name: web
          image: example.com/web:1
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
"""
VALUES = """\
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  capabilities:
    drop: [ALL]
"""
WITH_UID = VALUES + "  runAsUser: 1000\n"
OLD_CRON_JOB = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata:\n  name: {{ .Release.Name }}\n"


def chart(files=None, folder="web", metadata="", values=..., template=DEPLOYMENT):
    if values is ...:  # Values that no template reads would be findings.
        is_read = any(".Values.securityContext" in str(text) for text in (template, *(files or {}).values()))
        values = VALUES if is_read else ""
    own = {
        "Chart.yaml": f"apiVersion: v2\nname: {folder.rpartition('/')[2] or 'web'}\nversion: 1.0.0\n{metadata}",
        "values.yaml": values,
        "templates/main.yaml": template,
        **(files or {}),
    }
    return {f"{folder}/{name}".lstrip("/"): text for name, text in own.items() if text is not None}


def depends_on(name, **fields):
    return f"dependencies:\n  - name: {name}\n    version: 1.0.0\n" + "".join(
        f"    {k}: {v}\n" for k, v in fields.items()
    )


def config_map(body):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: web\ndata:\n{body}\n"


def packaged(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, content in as_bytes(files).items():
            member = tarfile.TarInfo(path)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def render(files, config="", touched=None):
    """The new side, with every file counted as new, or those that are `touched`. `files` may be a tree."""
    cache = Cache()
    new = Workspace(tree(files) if isinstance(files, dict) else files, cache)
    request = Request(Workspace(tree({}), cache), new, frozenset(touched or new.paths), parse_config(config.encode()))
    return render_charts(request)[1]


def only_resource(files, config=""):
    (unit,) = (each for each in render(files, config).units if not each.invented)
    assert unit.failure is None
    (resource,) = unit.resources
    return resource


def patched(files, *edits):
    """The files after the first patch that is offered, or None if there is none."""
    patch = next(only_resource(files).origin.patches(edits), None)
    return patch and files | {
        path: apply_line_edits(files[path].encode(), [edit for edit in patch if edit.path == path]).decode()
        for path in {edit.path for edit in patch}
    }


def places(report):
    return [(finding.rule, *finding.location[:2]) for finding in report.findings]


def reasons(report):
    return {entry.path: entry.reason for entry in report.skipped}
