"""Holds breaks against the latest release: what no release has shipped cannot be in use."""

from collections.abc import Iterator

from rules.core.finding import code
from rules.core.snapshot import Release, Repository
from rules.crd.compare.breaks import breaks_between
from rules.crd.compare.found import LOSING_DATA, Break
from rules.crd.compare.pairing import copies_among, copies_in, nearest
from rules.crd.compare.versions import VERSION_RULES, deleted
from rules.crd.compare.webhooks import has_webhook
from rules.crd.model.admission import create
from rules.crd.model.definition import Definition

_INCOMPATIBLE = "crd/versions-incompatible"  # It harms every later user too.


def against_release(
    breaks: list[Break],
    old: Definition,
    new: Definition | None,
    release: Release,
    before: Repository,
    after: Repository,
) -> Iterator[Break]:
    copies, templates = copies_in(release.repository, old)
    released = nearest(copies, old)
    if released is None:
        yield from breaks if templates else (_of_unreleased_crd(found, release) for found in breaks)
        return
    if new is None:
        yield from breaks
        return
    harmed = {found.key for found in (breaks if _is_alike(released, old) else breaks_between(released, new, None))}
    if any(found.key not in harmed for found in breaks):
        harmed |= {found.key for found in _of_patched_parts(breaks, old, new, before)}
        harmed |= {found.key for found in _through_unreleased_versions(breaks, released, new, after)}
    for found in breaks:
        version = released.version(found.version)
        if found.rule in VERSION_RULES and version and not new.version(found.version):
            yield _deleted_version(found, old, new, release, is_stored=version.storage, is_served=version.served)
        elif found.rule == _INCOMPATIBLE or found.key in harmed or _has_released_witness(found, released):
            yield found
        else:
            yield _unreleased(found, release, "shipped nothing that this breaks")


def _is_alike(one: Definition, other: Definition) -> bool:
    return one.resource.data.get("spec") == other.resource.data.get("spec") and one.legacy == other.legacy


def _of_patched_parts(breaks: list[Break], old: Definition, new: Definition, before: Repository) -> list[Break]:
    """The release is read as it is written, so it cannot tell whether what an overlay adds was shipped."""
    written = next(iter(copies_among(before.files([old.resource.path]), old)), None)
    if written is None or written.versions == old.versions:
        return []
    of_written = {found.key for found in breaks_between(written, new, None)}
    return [found for found in breaks if found.key not in of_written]


def _through_unreleased_versions(
    breaks: list[Break], released: Definition, new: Definition, after: Repository
) -> Iterator[Break]:
    """Without a webhook, objects of the released versions pass through the schema of a new one as they are."""
    names = {found.version for found in breaks if found.rule in LOSING_DATA and not released.version(found.version)}
    if not names or has_webhook(after, new):
        return
    for version in released.versions:
        if version.served or version.storage:
            renamed = released._replace(versions=tuple(version._replace(name=name, storage=True) for name in names))
            yield from (found for found in breaks_between(renamed, new, None) if found.rule in LOSING_DATA)


def _has_released_witness(found: Break, released: Definition) -> bool:
    """The release may have admitted it by other means, as a map admits what later became a field."""
    witness = found.finding.witness
    # A resource that only lacks a field is admitted by a release that never had the field.
    if witness is None or (found.rule == "crd/default-changed" and not found.finding.error):
        return False
    return create(released, witness.resource, keep_status=True).intact


def _of_unreleased_crd(found: Break, release: Release) -> Break:
    if found.rule == _INCOMPATIBLE:
        return found._replace(finding=found.finding.but(severity="warning"))  # As for a CRD that is new.
    return _unreleased(found, release, "does not have this CRD")


def _deleted_version(
    found: Break, old: Definition, new: Definition, release: Release, *, is_stored: bool, is_served: bool
) -> Break:
    """Clusters know the version as it was released."""
    version = old.version(found.version)
    if version is None or (version.storage, version.served) == (is_stored, is_served):
        return found
    found = deleted(old, new, version._replace(storage=is_stored, served=is_served))
    if is_stored:
        found.finding.message += f" It was the storage version in {code(release.tag)}, the latest release."
    return found


def _unreleased(found: Break, release: Release, reason: str) -> Break:
    note = f"The latest release, {code(release.tag)}, {reason}: only clusters that run unreleased code are affected."
    finding = found.finding.but(message=f"{found.finding.message} {note}", severity="notice", advice="")
    return found._replace(finding=finding, edits=(), marker="")
