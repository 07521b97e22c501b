"""Holds breaks against the latest release: what no release has shipped cannot be in use."""

from collections.abc import Iterator

from rules.core.finding import code
from rules.core.snapshot import Release
from rules.crd.compare.breaks import breaks_between
from rules.crd.compare.found import Break
from rules.crd.compare.pairing import copies_in, nearest
from rules.crd.compare.versions import VERSION_RULES, deleted
from rules.crd.model.definition import Definition


def against_release(breaks: list[Break], old: Definition, new: Definition | None, release: Release) -> Iterator[Break]:
    copies, is_templated = copies_in(release.repository, old)
    released = nearest(copies, old)
    if released is None:
        yield from (
            breaks if is_templated else (_unreleased(found, release, "does not have this CRD") for found in breaks)
        )
        return
    if new is None:
        yield from breaks
        return
    is_same = released.resource.data.get("spec") == old.resource.data.get("spec") and released.legacy == old.legacy
    shipped = breaks if is_same else list(breaks_between(released, new, converts=None))
    harmed = {(found.version, found.label, found.aspect) for found in shipped}
    for found in breaks:
        version = released.version(found.version)
        if found.rule in VERSION_RULES and version and not new.version(found.version):
            yield _deleted_version(found, old, new, release, is_stored=version.storage, is_served=version.served)
        elif found.rule == "crd/versions-incompatible" or (found.version, found.label, found.aspect) in harmed:
            yield found
        else:
            yield _unreleased(found, release, "shipped nothing that this breaks")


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
