"""Tells which findings rest on a value that the files do not show. Asked of every rule's, so that none can forget."""

from rules.engine.finding import Finding
from rules.engine.snapshot import Snapshot
from rules.lib.kube.placeholders import ENCRYPTED, holds_encrypted
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import Written
from rules.lib.kube.variables import FileWithVariables
from rules.lib.yaml.fields import dig

# These reason from all of an object, or compare two, and not from the one value that they point at.
_FROM_THE_WHOLE = (
    "crd/",
    "drift/",
    "olm/",
    "bundle/owned-crd-mismatch",
    "bundle/unknown-service-account",
    "rbac/missing-finalizers",
    "rbac/subject-namespace",
)


def rests_on_unknown(rule: str, finding: Finding, snapshot: Snapshot) -> bool:
    subject = finding.subject
    if not isinstance(subject, Resource):
        return False
    if rule.startswith(_FROM_THE_WHOLE):
        snapshots = filter(None, (snapshot, snapshot.before))
        if _is_encrypted(subject) or any(
            (subject.identity, subject.path) in it.shared(_partly_known) for it in snapshots
        ):
            return True
    if ENCRYPTED in finding.message or ENCRYPTED in finding.error:
        return True
    if _has_gap(subject):
        value = dig(subject.data, *finding.field)
        return value is None or isinstance(value, dict | list)  # What they lack may be in the gap.
    if _is_encrypted(subject) and finding.field:
        # SOPS leaves keys alone, so what is absent is absent.
        return finding.field[0] == "sops" or _is_opaque(dig(subject.data, *finding.field))
    return False


def _is_opaque(value: object) -> bool:
    """A mapping is not: its keys can be read."""
    return any(isinstance(it, str) and holds_encrypted(it) for it in (value if isinstance(value, list) else [value]))


def _partly_known(snapshot: Snapshot) -> set[tuple[tuple[str, str], str]]:
    return {(it.identity, it.path) for it in snapshot.resources if _is_encrypted(it) or _has_gap(it)}


def _is_encrypted(resource: Resource) -> bool:
    return "sops" in resource.data and holds_encrypted([it for key, it in resource.data.items() if key != "sops"])


def _has_gap(resource: Resource) -> bool:
    origin = resource.origin
    if not (isinstance(origin, Written) and isinstance(origin.file, FileWithVariables)):
        return False
    return origin.file.has_gap_in(origin.document)
