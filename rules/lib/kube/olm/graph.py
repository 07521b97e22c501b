"""A channel's upgrade graph, as opm and OLM walk it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rules.lib.kube.olm.ranges import parse_range

if TYPE_CHECKING:
    from semver import Version


class Node(NamedTuple):
    """A bundle, with the edges that lead to it."""

    name: str
    version: "Version | None"
    replaces: str = ""
    skips: tuple[str, ...] = ()
    skip_range: str = ""

    def names(self, other: "Node") -> bool:
        return other.name == self.replaces or other.name in self.skips

    def spans(self, other: "Node") -> bool:
        versions = parse_range(self.skip_range) if self.skip_range else None
        return bool(versions and other.version and versions.holds(other.version))

    def upgrades(self, other: "Node") -> bool:
        return self.name != other.name and (self.names(other) or self.spans(other))


def heads(nodes: Sequence[Node]) -> list[Node]:
    """Those that nothing replaces or skips. A `skipRange` does not count."""
    named = {name for node in nodes for name in (node.replaces, *node.skips)}
    return [node for node in nodes if node.name not in named]


class Chain(NamedTuple):
    cycle: list[str]  # The chain of `replaces` from the head, if that comes back to itself.
    stranded: list[Node]  # Neither on that chain nor skipped.


def follow(head: Node, nodes: Sequence[Node]) -> Chain:
    """The chain ends before a bundle that is skipped."""
    by_name = {node.name: node for node in nodes}
    skipped = {name for node in nodes for name in node.skips}
    chain, node = {head.name: None}, by_name.get(head.name)
    while node and node.replaces and node.replaces not in skipped:
        if node.replaces in chain:
            names = list(chain)
            return Chain([*names[names.index(node.replaces) :], node.replaces], [])
        chain[node.replaces] = None
        node = by_name.get(node.replaces)
    return Chain([], [node for node in nodes if node.name not in chain and node.name not in skipped])


def ascending(nodes: Iterable[Node]) -> list[Node]:
    """By version, if all have one. Otherwise as they are written."""
    listed = list(nodes)
    versioned = [(node.version, index) for index, node in enumerate(listed) if node.version]
    return [listed[index] for _, index in sorted(versioned)] if len(versioned) == len(listed) else listed
