"""A pattern as an automaton that accepts the strings in which RE2 finds a match."""

from typing import Literal, NamedTuple

from rules.lib.regex.alphabet import NEWLINE, WORD, admits
from rules.lib.regex.syntax import Assert, Char, Choice, Concat, Edge, Node, Repeat, TooComplex, parse

MAX_NODES = 5_000

# What stands on one side of a position, as far as anchors care.
Neighbour = Literal["nothing", "newline", "word", "other"]
_CHARACTERS: tuple[Neighbour, ...] = ("newline", "word", "other")
_FINAL = 0


class State(NamedTuple):
    nodes: frozenset[int]
    before: Neighbour


MATCHED = State(frozenset({_FINAL}), "other")  # Whatever follows.
DEAD = State(frozenset(), "other")  # Whatever follows.


class Automaton:
    """Nondeterministic nodes, made into deterministic states as a search reaches them."""

    def __init__(self, pattern: str) -> None:
        self._nodes: list[tuple[Char | Assert | None, list[int]]] = [(None, [])]
        self._entry = self._build(parse(pattern), _FINAL)
        self.start = State(frozenset({self._entry}), "nothing")
        self.work = 0  # Nodes visited so far.
        self._edges = {label.edge for label, _ in self._nodes if isinstance(label, Assert)}
        self.classes = {label.source for label, _ in self._nodes if isinstance(label, Char)}
        self._sees_neighbours = bool(self._edges - {"text-start", "text-end"})
        if self._sees_neighbours:
            self.classes |= {WORD, NEWLINE}
        self._closures: dict[tuple[State, Neighbour], list[int]] = {}
        starts_anywhere = any(
            self._closure(State(self.start.nodes, before), after)
            for before in _CHARACTERS
            for after in ("nothing", *_CHARACTERS)
        )
        self._restart = {self._entry} if starts_anywhere else set()
        self._steps: dict[tuple[State, str], State] = {}

    def accepts(self, state: State) -> bool:
        return _FINAL in self._closure(state, "nothing")

    def step(self, state: State, char: str) -> State:
        if (state, char) not in self._steps:
            self._steps[state, char] = self._successor(state, char)
        return self._steps[state, char]

    def _successor(self, state: State, char: str) -> State:
        neighbour = _neighbour(char) if self._sees_neighbours else "other"
        reached = self._closure(state, neighbour)
        if _FINAL in reached:
            return MATCHED
        self.work += len(reached)
        nodes = set(self._restart)
        for node in reached:
            label, targets = self._nodes[node]
            if isinstance(label, Char) and admits(label.source, char):
                nodes.update(targets)
        return State(frozenset(nodes), neighbour) if nodes else DEAD

    def _closure(self, state: State, after: Neighbour) -> list[int]:
        """The nodes that read a character, and the final one, that are reached without reading any."""
        if (state, after) not in self._closures:
            seen, pending, reached = set(state.nodes), list(state.nodes), []
            while pending:
                node = pending.pop()
                label, targets = self._nodes[node]
                if node == _FINAL or isinstance(label, Char):
                    reached.append(node)
                elif label is None or _holds(label.edge, state.before, after):
                    pending += [target for target in targets if target not in seen]
                    seen.update(targets)
            self.work += len(seen)
            self._closures[state, after] = reached
        return self._closures[state, after]

    def _build(self, node: Node, then: int) -> int:
        """The entry to nodes that match `node` and go on to `then`."""
        if isinstance(node, Concat):
            for part in reversed(node.parts):
                then = self._build(part, then)
            return then
        if isinstance(node, Choice):
            return self._add(None, [self._build(branch, then) for branch in node.branches])
        if isinstance(node, Repeat):
            return self._repeat(node, then)
        return self._add(node, [then])

    def _repeat(self, node: Repeat, then: int) -> int:
        entry = then
        if node.most is None:
            entry = self._add(None, [then])
            self._nodes[entry][1].append(self._build(node.part, entry))
        else:
            for _ in range(node.most - node.least):
                entry = self._add(None, [self._build(node.part, entry), then])
        for _ in range(node.least):
            entry = self._build(node.part, entry)
        return entry

    def _add(self, label: Char | Assert | None, targets: list[int]) -> int:
        if len(self._nodes) >= MAX_NODES:
            raise TooComplex
        self._nodes.append((label, targets))
        return len(self._nodes) - 1


def _neighbour(char: str) -> Neighbour:
    return "newline" if char == "\n" else "word" if admits(WORD, char) else "other"


def _holds(edge: Edge, before: Neighbour, after: Neighbour) -> bool:
    if edge in ("word", "not-word"):
        return ((before == "word") != (after == "word")) == (edge == "word")
    beside = before if edge.endswith("start") else after
    return beside == "nothing" or (beside == "newline" and edge.startswith("line"))
