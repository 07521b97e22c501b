"""Builders for the tests of upgrades and references."""

from tests.harness import review
from tests.programs import require
from tests.rules.manifests import manifest, text

KEEP = {"helm.sh/resource-policy": "keep"}
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def told(head, base=None, family=("upgrade/", "reference/")):
    if any(path.endswith("Chart.yaml") for path in head):
        require("helm")
    if any(path.endswith("kustomization.yaml") for path in head):
        require("kustomize")
    return [finding for finding in review(head, base).findings if finding.rule.startswith(family)]


def severities(head, base=None):
    return [finding.severity for finding in told(head, base)]


def plain(*objects):
    return {f"deploy/{str(it['kind']).lower()}-{index}.yaml": text(it) for index, it in enumerate(objects)}


def chart(*objects, version="1.0.0", crds=(), **files):
    return {
        "chart/Chart.yaml": f"apiVersion: v2\nname: shop\nversion: {version}\nappVersion: {version}\n",
        **({"chart/templates/all.yaml": "# {{ .Chart.Name }}\n" + text(*objects)} if objects else {}),
        **({"chart/crds/all.yaml": text(*crds)} if crds else {}),
        **{f"chart/{name.replace('__', '/')}.yaml": content for name, content in files.items()},
    }


def kustomization(*objects, folder="app", **settings):
    return {
        f"{folder}/kustomization.yaml": text({"resources": ["all.yaml"], **settings}),
        f"{folder}/all.yaml": text(*objects),
    }


def marked(resource, annotations):
    return resource | {"metadata": resource["metadata"] | {"annotations": annotations}}


def hook(resource, events, policy=None, weight=None):
    marks = {"helm.sh/hook": events, "helm.sh/hook-delete-policy": policy, "helm.sh/hook-weight": weight}
    return marked(resource, {key: value for key, value in marks.items() if value})


def template(labels=None, image="web:1", container=None, **spec):
    containers = [{"name": "main", "image": image, **(container or {})}]
    return {"metadata": {"labels": labels or {"app": "web"}}, "spec": {"containers": containers, **spec}}


def deployment(name="web", selector=None, namespace=None, spec=None, **pod):
    selector = selector or {"app": "web"}
    fields = {"selector": {"matchLabels": selector}, "template": template(**{"labels": selector} | pod), **(spec or {})}
    return manifest("apps/v1", "Deployment", name, namespace, spec=fields)


def stateful_set(name="db", claim=CLAIM_SPEC, **spec):
    claims = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}
    return deployment(name, spec=claims | spec) | {"kind": "StatefulSet"}


def job(name="migrate", spec=None, **pod):
    return manifest("batch/v1", "Job", name, spec={"template": template(restartPolicy="Never", **pod), **(spec or {})})


def service(name="web", namespace=None, **spec):
    return manifest("v1", "Service", name, namespace, spec={"ports": [{"name": "web", "port": 80}], **spec})


def claim(name="data", size="1Gi", namespace=None, **spec):
    fields = CLAIM_SPEC | {"resources": {"requests": {"storage": size}}} | spec
    return manifest("v1", "PersistentVolumeClaim", name, namespace, spec=fields)


def config_map(name="settings", namespace=None, **fields):
    return manifest("v1", "ConfigMap", name, namespace, **{"data": {"level": "info"}} | fields)


def crd(group, kind="Cache", fields=("size",), versions=("v1",)):
    spec = {"type": "object", "properties": {name: {"type": "integer"} for name in fields}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    served = [{"name": it, "served": True, "storage": it == "v1", "schema": schema} for it in versions]
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    fields = {"group": group, "names": names, "scope": "Namespaced", "versions": served}
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}", spec=fields)
