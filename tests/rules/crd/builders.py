"""CRDs for tests, which show only what differs."""

import yaml

from tests.harness import review

PATH = "crds/queue.yaml"
NAME = "queues.example.com"


def version(spec="properties: {owner: {type: string}}", name="v1", **fields):
    """`spec` is the schema of `spec`, as the inside of a YAML flow mapping."""
    schema = {"type": "object", "properties": {"spec": {"type": "object", **yaml.safe_load(f"{{{spec}}}")}}}
    return {"name": name, "served": True, "storage": name == "v1", "schema": {"openAPIV3Schema": schema}, **fields}


def crd(*versions, annotations=None, api_version="v1", **fields):
    spec = {"group": "example.com", "names": {"kind": "Queue", "plural": "queues"}, "scope": "Namespaced"}
    document = {
        "apiVersion": f"apiextensions.k8s.io/{api_version}",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": NAME} | ({"annotations": annotations} if annotations else {}),
        "spec": spec | {"versions": list(versions or [version()])} | fields,
    }
    return yaml.safe_dump(document, sort_keys=False)


def field(schema):
    """The schema of a `spec` whose one property is `x`."""
    return f"properties: {{x: {{{schema}}}}}"


def comparisons(report):
    """The findings of the rules that compare."""
    others = ("crd/invalid", "crd/resource-invalid", "crd/too-large")
    return [finding for finding in report.findings if finding.rule.startswith("crd/") and finding.rule not in others]


def changed(old, new):
    """The findings for a change to the schema of `spec`."""
    return comparisons(review({PATH: crd(version(new))}, {PATH: crd(version(old))}))


def summary(findings):
    return [(finding.rule.removeprefix("crd/"), finding.severity) for finding in findings]
