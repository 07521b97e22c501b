"""Compares the CRDs of the old and the new tree. The other modules load only where there is an old tree."""

from rules.engine.finding import Finding
from rules.engine.registry import Example
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import is_crd
from rules.lib.apiserver.example import queue_crd

_DOCS = "https://kubernetes.io/docs/tasks/extend-kubernetes/custom-resources/"
SCHEMA_DOCS = f"{_DOCS}custom-resource-definitions/"
VERSIONING_DOCS = f"{_DOCS}custom-resource-definition-versioning/"

NEVER_SAFE = "It is never safe: it undoes what the author may have meant, and the controller's types must agree."

QUEUE = queue_crd("owner: {type: string}")


def findings_of(snapshot: Snapshot, rule: str) -> list[Finding]:
    return snapshot.shared(_by_rule).get(rule, [])


def _by_rule(snapshot: Snapshot) -> dict[str, list[Finding]]:
    if not (snapshot.before and any(map(is_crd, (*snapshot.resources, *snapshot.before.resources)))):
        return {}
    from rules.crd.compare.findings import findings_by_rule

    return findings_by_rule(snapshot.before, snapshot)


def crd_example(old: str, wrong: str, right: str | None = None, *, has_patch: bool = False) -> Example:
    """Without `right`, the remedy is to leave the file as it was."""
    return Example(
        wrong, old if right is None else right, "crds/queue.yaml", old, patch="unsafe" if has_patch else None
    )


def field_example(old: str, wrong: str, right: str | None = None, *, has_patch: bool = False) -> Example:
    """Each argument is the properties of a Queue's `spec`."""
    return crd_example(
        queue_crd(old), queue_crd(wrong), None if right is None else queue_crd(right), has_patch=has_patch
    )


def with_version(crd: str, name: str, *, like: str | None = None) -> str:
    """Adds a served version to an example, as a copy of the first version of `like` or of its own."""
    entry = (like or crd).partition("  versions:\n")[2]
    return crd + entry.replace("name: v1", f"name: {name}").replace("storage: true", "storage: false")
