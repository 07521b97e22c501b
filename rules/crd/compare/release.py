"""Holds breaks against the latest release: what no release has shipped cannot be in use."""

from collections.abc import Callable, Iterator, Sequence

from rules.crd.compare.breaks import LOSING_DATA, Break
from rules.crd.compare.comparison import breaks_between
from rules.crd.compare.consequence import confined
from rules.crd.compare.copies import is_current
from rules.crd.compare.held_back import is_held_back
from rules.crd.compare.lookup import copies_among, copies_in
from rules.crd.compare.pairing import nearest
from rules.crd.compare.templates import definitions_in_template
from rules.crd.compare.versions import VERSION_RULES, deleted
from rules.crd.compare.webhooks import has_webhook
from rules.engine.snapshot import Release, Snapshot
from rules.lib.apiserver.admission import create
from rules.lib.apiserver.definition import Definition
from rules.lib.kube.repository import Repository
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code

_INCOMPATIBLE = "crd/versions-incompatible"  # It harms every later user too.
_Since = Callable[[Definition], Iterator[Break]]  # The breaks from a definition to the new one.


def against_releases(
    breaks: list[Break],
    old: Definition,
    new: Definition | None,
    releases: Sequence[Release],
    before: Repository,
    after: Snapshot,
) -> list[Break]:
    """Where several tags may be the latest release, a break is excused only if each of them excuses it."""
    verdicts = list(_against(breaks, old, new, releases[0], before, after))
    for release in releases[1:]:
        if not any(is_excused for _, is_excused in verdicts):
            break
        others = _against(breaks, old, new, release, before, after)
        verdicts = [
            other if so_far[1] and not other[1] else so_far for so_far, other in zip(verdicts, others, strict=True)
        ]
    judged = [found for found, _ in verdicts]
    if any(it.finding.severity not in ("warning", "notice") for it in judged) and all(
        _holds_back(release, old) for release in releases
    ):
        reason = f"The chart of the latest release, {code(releases[0].tag)}, installs the CRDs beside it, and not this."
        return [confined(found, reason) for found in judged]
    return judged


def _holds_back(release: Release, old: Definition) -> bool:
    copies = copies_among(release.repository.files([old.resource.path]), old)
    return any(is_held_back(release.repository, copy) for copy in copies)


def _against(
    breaks: list[Break],
    old: Definition,
    new: Definition | None,
    release: Release,
    before: Repository,
    after: Snapshot,
) -> Iterator[tuple[Break, bool]]:
    """Each break as this release shows it, and whether it is excused."""
    # The project may have stood in another folder then.
    copies = copies_in(release.repository, old, lambda path: is_current(path, old.resource.path), in_any_project=True)
    templates = [] if copies.written else [_in_template(it, after) for it in release.repository.files(copies.templates)]
    in_templates = [each for found in templates for each in found or () if each.name == old.name]
    released = nearest(copies.written or in_templates, old)
    if released is None and not copies.templates and not copies.gap:
        yield from ((_of_unreleased_crd(found, release), True) for found in breaks)
        return
    if released is None or new is None or copies.gap:
        yield from ((_perhaps_stored(found), False) for found in breaks)
        return
    keys = {found.key for found in breaks}

    def since(earlier: Definition) -> Iterator[Break]:
        return breaks_between(earlier, new, None, after.memo, only=keys)

    harmed = {found.key for found in (breaks if _is_alike(released, old) else since(released))}
    if not keys <= harmed:
        harmed |= {found.key for found in _of_patched_parts(breaks, old, before, since)}
        harmed |= {found.key for found in _through_unreleased_versions(breaks, released, new, after.repository, since)}
    for found in breaks:
        version = released.version(found.version)
        if found.rule in VERSION_RULES and version and not new.version(found.version):
            judged = _deleted_version(found, old, new, release, is_stored=version.storage, is_served=version.served)
            yield judged, judged.finding.severity == "notice"
        elif _is_planned(found) and version:
            yield (_perhaps_stored(found), False) if version.storage else (found, True)
        elif found.rule == _INCOMPATIBLE or found.key in harmed or _has_released_witness(found, released):
            yield found, False
        else:
            yield _unreleased(found, release, "shipped nothing that this breaks"), True


def _in_template(file: SourceFile, snapshot: Snapshot) -> list[Definition] | None:
    return snapshot.memo.kept((definitions_in_template, file), lambda: definitions_in_template(file))


def _is_planned(found: Break) -> bool:
    """A deprecated version is no longer served."""
    return found.rule == "crd/served-version-removed" and found.finding.severity == "notice"


def _perhaps_stored(found: Break) -> Break:
    return found._replace(finding=found.finding.but(severity="warning")) if _is_planned(found) else found


def _is_alike(one: Definition, other: Definition) -> bool:
    return one.resource.data.get("spec") == other.resource.data.get("spec") and one.legacy == other.legacy


def _of_patched_parts(breaks: list[Break], old: Definition, before: Repository, since: _Since) -> list[Break]:
    """The release is read as it is written, so it cannot tell whether what an overlay adds was shipped."""
    written = next(iter(copies_among(before.files([old.resource.path]), old)), None)
    if written is None or written.versions == old.versions:
        return []
    of_written = {found.key for found in since(written)}
    return [found for found in breaks if found.key not in of_written]


def _through_unreleased_versions(
    breaks: list[Break], released: Definition, new: Definition, after: Repository, since: _Since
) -> Iterator[Break]:
    """Without a webhook, objects of the released versions pass through the schema of a new one as they are."""
    names = {found.version for found in breaks if found.rule in LOSING_DATA and not released.version(found.version)}
    if not names or has_webhook(after, new):
        return
    for version in released.versions:
        if version.served or version.storage:
            renamed = released._replace(versions=tuple(version._replace(name=name, storage=True) for name in names))
            yield from (found for found in since(renamed) if found.rule in LOSING_DATA)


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
