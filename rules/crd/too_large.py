from collections.abc import Iterator

from rules.crd.compare.pairing import with_predecessors
from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition
from rules.lib.apiserver.example import queue_crd
from rules.lib.kube.resource import Resource, named
from rules.lib.openapi.schema import properties_of
from rules.lib.yaml.fields import mapping_at, string_at

ANNOTATION_BYTES = 262_144
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def _example(repeats: int) -> str:
    """Aliases keep it short: each level holds the one before it eight times."""
    levels = ["a: &a {type: string, description: The name of the broker that holds this queue.}"]
    for inner, outer in zip("abcd"[:repeats], "bcde", strict=False):
        fields = ", ".join(f"f{number}: *{inner}" for number in range(8))
        levels.append(f"{outer}: &{outer} {{type: object, properties: {{{fields}}}}}")
    return queue_crd("\n".join(levels))


@rule(
    "crd/too-large",
    "warning",
    reads=["CustomResourceDefinition"],
    summary="A CRD has outgrown client-side `kubectl apply`.",
    what=f"""Measures the annotation in which `kubectl apply` keeps a copy of the object, and reports a CRD whose
annotations newly pass {ANNOTATION_BYTES:,} bytes. It passes over bundles, which OLM installs, and a CRD that asks
Argo CD for `ServerSideApply=true` or `Replace=true`.""",
    why="Installs and upgrades with plain `kubectl apply`, or with Argo CD's defaults, start to fail.",
    example=Example(wrong=_example(4), right=_example(3), path="crds/queue.yaml"),
    sources=["https://kubernetes.io/docs/reference/using-api/server-side-apply/"],
)
def too_large(snapshot: Snapshot) -> Iterator[Finding]:
    for definition, old in with_predecessors(snapshot):
        crd, unit = definition.resource, snapshot.unit_of(definition.resource)
        options = string_at(crd.data, "metadata", "annotations", "argocd.argoproj.io/sync-options")
        if (unit and unit.kind == "bundle") or "ServerSideApply=true" in options or "Replace=true" in options:
            continue
        if not old and any(it.resource.is_dormant for it in snapshot.change.ancestors(crd)):
            continue  # It was switched off, and as large.
        if old and (old.resource.data == crd.data or _was_far_too_large(snapshot, old)):
            continue
        if (size := _size(snapshot, crd)) > ANNOTATION_BYTES >= (_size(snapshot, old.resource) if old else 0):
            yield Finding(
                crd,
                ("metadata", "name"),
                f"{named(crd)} is too large for client-side `kubectl apply`: its annotations would be {size:,} bytes.",
                error=f"metadata.annotations: Too long: may not be more than {ANNOTATION_BYTES} bytes",
                advice="Tell users to run `kubectl apply --server-side`, or shorten the descriptions "
                "(controller-gen: `crd:maxDescLen=0`).",
                grouping=Grouping(fault_key=crd.name, is_copy=True, roundup=Roundup("Other CRDs that are too large")),
            )


def _size(snapshot: Snapshot, crd: Resource) -> int:
    return snapshot.memo.kept(
        (annotation_bytes, snapshot.memo.number(crd.data, crd.name)), lambda: annotation_bytes(crd)
    )


def _was_far_too_large(snapshot: Snapshot, old: Definition) -> bool:
    key = _descriptions_are_too_large, snapshot.memo.number(old.resource.data, old.name)
    return snapshot.memo.kept(key, lambda: _descriptions_are_too_large(old))


def _descriptions_are_too_large(definition: Definition) -> bool:
    """Stops early, where measuring a CRD of several megabytes would take a tenth of its review."""
    size = 0
    pending: list[object] = list({version.schema_field: version.schema for version in definition.versions}.values())
    while pending and size <= ANNOTATION_BYTES:
        if isinstance(schema := pending.pop(), dict):
            size += len(str(schema.get("description", "")))
            pending += properties_of(schema).values() if "properties" in schema else [schema.get("items")]
    return size > ANNOTATION_BYTES


def annotation_bytes(crd: Resource) -> int:
    """Of all its annotations, once kubectl has added the object's own JSON to them."""
    from rules.lib.openapi.wording import go_json

    annotations = {k: v for k, v in mapping_at(crd.data, "metadata", "annotations").items() if k != _LAST_APPLIED}
    applied = {**crd.data, "metadata": {**mapping_at(crd.data, "metadata"), "annotations": annotations}}
    sent = {**annotations, _LAST_APPLIED: go_json(applied) + "\n"}
    return sum(len(key.encode()) + len(str(value).encode()) for key, value in sent.items())
