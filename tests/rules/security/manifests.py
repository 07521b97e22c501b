"""Builders whose defaults pass every rule, so that a test shows only what differs."""

import json

import yaml

from tests.harness import fixed, review

PATH = "deploy/web.yaml"
CONFIG = ".github/manifest-review.yml"
SECCOMP = {"type": "RuntimeDefault"}
ROUTE = {"apiVersion": "route.openshift.io/v1", "kind": "Route", "metadata": {"name": "web"}}


def given(**fields):
    return {key: value for key, value in fields.items() if value is not None}


def container(name="web", context=None, **fields):
    """In `context`, None takes a default away."""
    context = given(**{"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, **(context or {})})
    return {**bare(name), "securityContext": context, **fields}


def bare(name="web"):
    return {"name": name, "image": f"example.com/{name}:1"}


def spec(*containers, context=None, **fields):
    context = given(**{"runAsNonRoot": True, "seccompProfile": SECCOMP, **(context or {})})
    return {"securityContext": context, "containers": list(containers) or [container()], **fields}


def resource(api_version, kind, name="web", **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields}


def workload(pod_spec, annotations=None):
    template = {"metadata": given(labels={"app": "web"}, annotations=annotations), "spec": pod_spec}
    return {"selector": {"matchLabels": {"app": "web"}}, "template": template}


def deployment(pod_spec, name="web", annotations=None):
    return resource("apps/v1", "Deployment", name, spec=workload(pod_spec, annotations))


def csv(pod_spec, name="shop-controller-manager", **install):
    install = {"deployments": [{"name": name, "spec": workload(pod_spec)}], **install}
    body = {"install": {"strategy": "deployment", "spec": install}}
    return resource("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "shop.v1.0.0", spec=body)


def text(*resources):
    return yaml.safe_dump_all(json.loads(json.dumps(resources)), sort_keys=False)  # Through JSON: no anchors.


def tree(pod_spec, *beside, annotations=None, **config):
    files = {PATH: text(deployment(pod_spec, annotations=annotations), *beside)}
    return {**files, CONFIG: yaml.safe_dump(config)} if config else files


def found(head, base=None):
    return [finding for finding in review(head, base).findings if finding.rule.startswith("security/")]


def names(head, base=None):
    return sorted(finding.rule.removeprefix("security/") for finding in found(head, base))


def spec_after(files, finding):
    return next(yaml.safe_load_all(fixed(files, finding)[PATH]))["spec"]["template"]["spec"]
