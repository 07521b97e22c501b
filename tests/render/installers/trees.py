"""Small repositories that Argo CD or Flux installs."""

import yaml

URL = "https://git.example.com/team/shop.git"
POD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:1.0
"""
CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
"""
CHART = {
    "charts/web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "charts/web/values.yaml": "hostPID: false\nescalates: false\nreplicas: 1\n",
    "charts/web/templates/web.yaml": POD.replace("NAME", "{{ .Release.Name }}\n  namespace: {{ .Release.Namespace }}")
    + "        securityContext:\n          allowPrivilegeEscalation: {{ .Values.escalates }}\n"
    + "      hostPID: {{ .Values.hostPID }}\n  replicas: {{ .Values.replicas }}\n",
}
WEB = POD.replace("NAME", "web")


def _object(api_version, kind, spec, name="web"):
    data = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "system"}, "spec": spec}
    return yaml.dump(data, Dumper=_Blocks, sort_keys=False)


class _Blocks(yaml.SafeDumper):
    def represent_scalar(self, tag, value, style=None):
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def source(path="charts/web", **more):
    return {"repoURL": URL, "path": path, **more}


def application(*sources, name="web", **more):
    spec = {"destination": {"namespace": "shop"}, **more}
    spec |= {"sources": list(sources)} if len(sources) > 1 else {"source": sources[0]}
    return _object("argoproj.io/v1alpha1", "Application", spec, name)


def application_set(generator, template):
    template = {"metadata": {"name": "{{path.basename}}"}, "spec": {"source": template}}
    return _object("argoproj.io/v1alpha1", "ApplicationSet", {"generators": [generator], "template": template})


def release(kind="GitRepository", chart=None, **more):
    spec = {"chart": "./charts/web", "sourceRef": {"kind": kind, "name": "flux-system"}, **(chart or {})}
    return _object("helm.toolkit.fluxcd.io/v2", "HelmRelease", {"chart": {"spec": spec}, **more})


def flux(path="./web", name="web", **more):
    spec = {"path": path, "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}, **more}
    return _object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec, name)


def setting(field, value):
    return [
        {
            "target": {"kind": "Deployment"},
            "patch": f"- op: add\n  path: {field}\n  value: {value}\n".replace(" \n", "\n"),
        }
    ]


def told(report, files):
    """Each error and warning, with its file and the text of its last line."""
    loud = (it for it in report.findings if it.severity != "notice")
    return [
        (it.rule, it.location.path, files[it.location.path].splitlines()[it.location.end_line - 1].strip())
        for it in loud
    ]
