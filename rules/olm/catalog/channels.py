"""One channel's entries."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rules.engine.finding import Finding
from rules.lib.kube.olm.catalog import BUNDLE, PACKAGE, Blob
from rules.lib.kube.olm.graph import Node, ascending, follow, heads
from rules.lib.kube.olm.ranges import version_in_name
from rules.lib.kube.placeholders import holds_stand_in, is_placeholder
from rules.lib.kube.versions import strict_version
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dig, mappings_at, string_at, strings_at
from rules.olm.catalog.packages import Package
from rules.olm.common.edges import replace, unparsable_range

if TYPE_CHECKING:
    from semver import Version


def package_properties(bundle: Blob) -> list[FieldPath]:
    return [(*at, "value") for at, it in mappings_at(bundle.data, "properties") if it.get("type") == PACKAGE]


def versions_in(package: Package) -> dict[str, "Version | None"]:
    return {
        bundle.name: strict_version(string_at(bundle.data, *at, "version"))
        for bundle in package.of(BUNDLE)
        for at in package_properties(bundle)
    }


class Channel:
    def __init__(self, blob: Blob, versions: dict[str, "Version | None"]) -> None:
        self.blob, self.name = blob, blob.name
        self.entries = [
            (
                at,
                Node(
                    name,
                    versions.get(name) or version_in_name(name),
                    string_at(entry, "replaces"),
                    tuple(strings_at(entry, "skips")),
                    string_at(entry, "skipRange"),
                ),
            )
            for at, entry in mappings_at(blob.data, "entries")
            for name in [string_at(entry, "name")]
        ]
        self.nodes = [node for _, node in self.entries]
        self.at = {node.name: at for at, node in self.entries}
        # Unquoted, `{{ name }}` is a mapping.
        self.is_known = not any(
            holds_stand_in([node.name, node.replaces, node.skips]) or not node.name for node in self.nodes
        )
        self.is_known &= not is_placeholder(dig(blob.data, "entries"))

    def field(self, node: Node, key: str) -> FieldPath:
        at = self.at[node.name]
        return (*at, key if dig(self.blob.data, *at, key) else "name")


def channel_faults(channel: Channel, before: Channel | None) -> Iterator[Finding]:
    for at, node in channel.entries:
        yield from unparsable_range(channel.blob, (*at, "skipRange"))
        if "" in node.skips:
            error = f"skip[{node.skips.index('')}] is empty"
            message = f"Entry {code(node.name)} skips an empty name."
            yield Finding(channel.blob, (*at, "skips"), message, error=error, key=f"empty skip {node.name}")
    if channel.is_known and (fault := _graph_fault(channel, before)):
        yield fault


def _graph_fault(channel: Channel, before: Channel | None) -> Finding | None:
    """The first only: each would cause the next."""
    blob, name = channel.blob, code(channel.name)
    if not channel.nodes:
        return Finding(blob, ("name",), f"Channel {name} is empty.", error="channel must contain at least one bundle")
    if repeated := next((node for at, node in channel.entries if channel.at[node.name] != at), None):
        message, error = f"Channel {name} lists {code(repeated.name)} twice.", f'duplicate entry "{repeated.name}"'
        return Finding(blob, channel.field(repeated, "name"), message, error=error, key=error)
    old = set(before.nodes if before else ())
    edited = ascending(node for node in channel.nodes if node not in old)
    tops = heads(channel.nodes)
    if len(tops) > 1:
        return _two_heads(channel, ascending(tops), set(edited))
    if not tops:
        selfish = [node for node in channel.nodes if node.names(node)]
        culprit = (selfish or edited or channel.nodes)[-1]
        return Finding(
            blob,
            channel.field(culprit, "skips" if culprit.name in culprit.skips else "replaces"),
            f"Channel {name} has no head: every entry is replaced or skipped, so the edges go in a circle.",
            error="no channel head found in graph",
            advice="An entry must replace an earlier one.",
            key="no head",
        )
    chain = follow(tops[0], channel.nodes)
    if chain.cycle:
        on_cycle = set(chain.cycle)
        return Finding(
            blob,
            channel.field(next(node for node in (*edited, *channel.nodes) if node.name in on_cycle), "replaces"),
            f"In channel {name}, the chain of `replaces` comes back to {code(chain.cycle[0])}.",
            error=f"detected cycle in replaces chain of upgrade graph: {' -> '.join(chain.cycle)}",
            key="cycle",
        )
    if chain.stranded:
        names = ", ".join(sorted(node.name for node in chain.stranded))
        highest = ascending(chain.stranded)[-1]
        # The chain ends where an entry is skipped, so what that one replaces is left behind.
        cut = {node.name for node in channel.nodes if node.replaces == highest.name}
        culprit = next((node for node in channel.nodes if not cut.isdisjoint(node.skips)), highest)
        return Finding(
            blob,
            channel.field(culprit, "skips"),
            f"Channel {name} leaves no way up from {code(highest.name)}: the chain of `replaces` from the head does "
            "not reach it, and nothing skips it.",
            error=f"channel contains one or more stranded bundles: {names}",
            advice="The chain ends at a skipped entry. Skip the entries below it too, or do not skip that one.",
            key=f"stranded {highest.name}",
        )
    return None


def _two_heads(channel: Channel, tops: list[Node], edited: set[Node]) -> Finding:
    """Told on the entry that should replace the lower head: the next above it, or a backport that nothing follows."""
    order = ascending(channel.nodes)
    lower = tops[-2]
    following = order[order.index(lower) + 1 :] or [tops[-1]]
    is_backport = lower in edited and following[0] not in edited
    culprit = next((node for node in following if node in edited), following[0])
    # Another `replaces` would only move the fault, if its old one then has no successor.
    others = [node for node in channel.nodes if node != culprit]
    is_free = all(node.name != culprit.replaces for node in heads(others))
    if is_backport:
        advice = f"Have {code(culprit.name)} replace or skip it."
    else:
        advice = f"Replace {code(lower.name)} here, or add it to `skips`. A `skipRange` is not enough for opm."
    return Finding(
        channel.blob,
        channel.field(lower, "name") if is_backport else channel.field(culprit, "replaces"),
        f"Channel {code(channel.name)} has {len(tops)} heads, since nothing replaces or skips {code(lower.name)}.",
        error=f"multiple channel heads found in graph: {', '.join(sorted(node.name for node in tops))}",
        advice=advice,
        key=f"head {lower.name}",
        fix=replace((*channel.at[culprit.name], "replaces"), lower) if is_free and len(tops) == 2 else None,
    )
