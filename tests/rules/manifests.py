"""Builders of valid objects for the tests of the bundle, RBAC and API rules, so that a test shows only what differs."""

import yaml

from tests.harness import review

RBAC = "rbac.authorization.k8s.io"
GROUP = "shop.example.com"
CSV_PATH = "bundle/manifests/cache.clusterserviceversion.yaml"
CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: cache\nversion: 1.0.0\n"}


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def text(*objects):
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False)


def load(content):
    return yaml.load(content, yaml.CSafeLoader)


def found(rule, head, base=None):
    """The findings of a rule or a family."""
    return [finding for finding in review(head, base).findings if finding.rule.startswith(rule)]


def configured(**settings):
    return {".github/manifest-review.yml": text(settings)}


def manifest(api_version, kind, name="cache", namespace=None, /, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **fields.pop("metadata", {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def account(name="operator", namespace=None, **fields):
    return manifest("v1", "ServiceAccount", name, namespace, **fields)


def allow(verbs, resources, group=GROUP, **fields):
    return {"apiGroups": group.split(","), "resources": resources.split(), "verbs": verbs.split(), **fields}


def role(*rules, name="manager", kind="ClusterRole", namespace=None, **fields):
    return manifest(f"{RBAC}/v1", kind, name, namespace, rules=list(rules), **fields)


def subject(name="operator", namespace="cache", kind="ServiceAccount"):
    return {"kind": kind, "name": name, **({} if namespace is None else {"namespace": namespace})}


def binding(to="manager", *subjects, name="manager", kind="ClusterRoleBinding", role_kind="ClusterRole", **metadata):
    reference = {"apiGroup": RBAC, "kind": role_kind, "name": to}
    return manifest(f"{RBAC}/v1", kind, name, metadata=metadata, roleRef=reference, subjects=[*subjects] or [subject()])


def crd(kind="Cache", group=GROUP, versions=("v1",)):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": group,
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced",
        "versions": [{"name": v, "served": True, "storage": v == versions[-1], "schema": schema} for v in versions],
    }
    return manifest("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{group}", spec=spec)


def owned(kind="Cache", version="v1"):
    return {"name": f"{kind.lower()}s.{GROUP}", "kind": kind, "version": version}


def csv(*rules, name="cache.v1.0.0", runs_as="operator", accounts=("operator",), owns=(), annotations=None, **spec):
    context = {"runAsNonRoot": True, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    context["seccompProfile"] = {"type": "RuntimeDefault"}
    pod = {"serviceAccountName": runs_as} if runs_as else {}
    pod["containers"] = [{"name": "manager", "image": "example.com/cache:1.0.0", "securityContext": context}]
    template = {"metadata": {"labels": {"app": "cache"}}, "spec": pod}
    install = {
        "clusterPermissions": [{"serviceAccountName": each, "rules": list(rules)} for each in accounts],
        "deployments": [
            {"name": "manager", "spec": {"selector": {"matchLabels": {"app": "cache"}}, "template": template}}
        ],
    }
    spec = {
        "displayName": "Cache",
        "installModes": [{"type": "AllNamespaces", "supported": True}],
        **({"customresourcedefinitions": {"owned": list(owns)}} if owns else {}),
        "install": {"strategy": "deployment", "spec": install},
        **spec,
    }
    metadata = {"annotations": annotations} if annotations else {}
    api_version = "operators.coreos.com/v1alpha1"
    return manifest(api_version, "ClusterServiceVersion", name, "placeholder", metadata=metadata, spec=spec)


def bundle(the_csv=None, *, folder="bundle", **objects):
    """Each further object gets a file with the name of its argument."""
    values = {"mediatype": "registry+v1", "manifests": "manifests/", "metadata": "metadata/"}
    values |= {"package": "cache", "channels": "stable"}
    annotations = {f"operators.operatorframework.io.bundle.{name}.v1": value for name, value in values.items()}
    return {
        f"{folder}/metadata/annotations.yaml": text({"annotations": annotations}),
        f"{folder}/manifests/cache.clusterserviceversion.yaml": text(the_csv or csv()),
        **{f"{folder}/manifests/{name}.yaml": text(each) for name, each in objects.items()},
    }


def project(*rules, **rbac):
    """An operator-sdk project. Each further object gets a file in config/rbac."""
    rbac = {
        "role": role(*rules),
        "binding": binding("manager", subject(namespace="system")),
        "account": account(namespace="system"),
        **rbac,
    }
    pod = {"metadata": {"labels": {"app": "cache"}}, "spec": {"serviceAccountName": "operator"}}
    spec = {"selector": {"matchLabels": {"app": "cache"}}, "template": pod}
    default = {"namespace": "cache-system", "namePrefix": "cache-", "resources": ["../crd", "../rbac", "manager.yaml"]}
    return {
        "PROJECT": "version: '3'\n",
        "config/manifests/kustomization.yaml": "resources: [bases/cache.clusterserviceversion.yaml, ../default]\n",
        "config/manifests/bases/cache.clusterserviceversion.yaml": text(csv(install={"strategy": ""})),
        "config/default/kustomization.yaml": text(default),
        "config/default/manager.yaml": text(manifest("apps/v1", "Deployment", "manager", "system", spec=spec)),
        "config/crd/kustomization.yaml": f"resources: [bases/{GROUP}_caches.yaml]\n",
        f"config/crd/bases/{GROUP}_caches.yaml": text(crd()),
        "config/rbac/kustomization.yaml": text({"resources": [f"{name}.yaml" for name in rbac]}),
        **{f"config/rbac/{name}.yaml": text(each) for name, each in rbac.items()},
    }
