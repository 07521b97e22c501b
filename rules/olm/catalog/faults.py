"""Runs the checks on each touched catalog."""

from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.snapshot import Snapshot
from rules.lib.kube.olm.catalog import CHANNEL, PACKAGE, SEMVER_TEMPLATE
from rules.lib.kube.olm.graph import ascending
from rules.lib.kube.placeholders import is_placeholder
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code
from rules.lib.yaml.document import Problem
from rules.lib.yaml.text import Location
from rules.olm.catalog.channels import Channel, channel_faults, versions_in
from rules.olm.catalog.packages import Catalogs, Package
from rules.olm.catalog.references import object_faults, reference_faults
from rules.olm.catalog.semver_template import semver_faults

_MOST_RENDERED = 30


def catalog_faults(snapshot: Snapshot) -> Iterator[Finding]:
    catalogs = snapshot.shared(Catalogs)
    for file in catalogs.touched:
        blobs, problem = catalogs.read(file)
        if problem:
            yield from _unparsable(snapshot, file, problem)
        for blob in blobs:
            if blob.kind == SEMVER_TEMPLATE:
                yield from semver_faults(blob)
    for package in catalogs.packages():
        old = snapshot.before.shared(Catalogs).package(package.name, package.path) if snapshot.before else None
        for finding in _package_faults(snapshot, package, old):
            # A package is rendered from one template into a catalog for each release of OpenShift.
            fault = finding.grouping.fault_key or f"{package.name} {finding.key or finding.error}"
            yield finding.but(grouping=Grouping(fault_key=fault, is_copy=not package.is_template))


def _unparsable(snapshot: Snapshot, file: SourceFile, problem: Problem) -> Iterator[Finding]:
    line = file.line_of(problem.offset)
    if problem.past_limit:
        snapshot.skip(file.path, f"past a limit: {problem.message}")
    elif is_placeholder(file.lines(max(1, line - 1), line + 1)):
        snapshot.skip(file.path, "it is a catalog only once its variables are filled in")
    else:
        message = f"The catalog does not parse: {code(problem.message)}."
        yield Finding(Location(file.path, line, line), (), message, key="syntax")


def _channels(package: Package) -> list[Channel]:
    versions = versions_in(package)
    return [Channel(blob, versions) for blob in package.of(CHANNEL)]


def _package_faults(snapshot: Snapshot, package: Package, old: Package | None) -> list[Finding]:
    channels = _channels(package)
    before = {channel.name: channel for channel in _channels(old)} if old else {}
    faults = list(object_faults(package))
    for channel in channels:
        faults += channel_faults(channel, before.get(channel.name))
    if package.is_whole:
        faults += reference_faults(package, channels, before)
        return faults or list(_left_behind(snapshot, package, channels, before, old.deprecated if old else set()))
    return faults


def _left_behind(
    snapshot: Snapshot, package: Package, channels: list[Channel], before: dict[str, Channel], deprecated: set[str]
) -> Iterator[Finding]:
    """opm takes a catalog that loses a channel or a release. Those who have it installed then stay where they are."""
    now = {channel.name: channel for channel in channels}
    of_previews = {
        name for name, old in before.items() if all(it.version and it.version.prerelease for it in old.nodes)
    }
    if gone := [name for name in before if name not in now and name not in deprecated | of_previews]:
        yield Finding(
            package.of(PACKAGE)[0],
            ("name",),
            f"Package {code(package.name)} loses the channel {', '.join(map(code, gone[:6]))}. Its subscribers get no "
            "further upgrade until they switch.",
            advice="Keep a channel that was published, and mark it in `olm.deprecations`.",
            severity="warning",
            key=f"lost {' '.join(gone)}",
        )
    for channel in channels:
        old = before.get(channel.name)
        if not (old and old.is_known and channel.is_known):
            continue
        lowest = ascending(channel.nodes)[0].version
        stuck = [
            node
            for node in old.nodes
            # Previews, and the oldest releases, are pruned on purpose.
            if node.name not in channel.at
            and node.version
            and not node.version.prerelease
            and lowest
            and lowest < node.version
            if not any(other.upgrades(node) for other in channel.nodes)
        ]
        if stuck and package.is_template and (rendered := _rendered(snapshot.before or snapshot, package)):
            stuck = [node for node in stuck if any(node.name in file.text for file in rendered)]
        if stuck:
            name = ascending(stuck)[-1].name
            yield Finding(
                channel.blob,
                ("name",),
                f"Channel {code(channel.name)} loses {code(name)}, and no entry upgrades from it. Whoever has it "
                "installed stays on it.",
                advice="If it was published, name it in the `skips` of a later release.",
                severity="warning",
                key=f"lost {name}",
            )


def _rendered(snapshot: Snapshot, template: Package) -> list[SourceFile]:
    """The catalogs that are made from it, which show what was published. None unless all are read."""
    endings = tuple(f"/{template.name}/catalog.{suffix}" for suffix in ("yaml", "json"))
    paths = [path for path in snapshot.repository.paths if path.endswith(endings) and path != template.path]
    files = snapshot.repository.files(paths) if len(paths) <= _MOST_RENDERED else []
    return list(files) if len(files) == len(paths) else []
