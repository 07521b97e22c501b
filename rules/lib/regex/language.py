"""The strings that match some patterns and miss others, from the product of their automata."""

from collections.abc import Iterator, Mapping
from itertools import islice

from rules.lib.openapi.patterns import matches
from rules.lib.regex.alphabet import admits, representatives
from rules.lib.regex.automaton import DEAD, MATCHED, Automaton, State
from rules.lib.regex.syntax import TooComplex

MAX_WORK = 400_000  # Automaton nodes and product edges visited for one question.
PLACES_VARIED = 8


class Language:
    """`wanted` says for each pattern whether it must match. Raises `TooComplex`."""

    def __init__(self, wanted: Mapping[str, bool]) -> None:
        if any(matches(pattern, "") is None for pattern in wanted):
            raise TooComplex
        self._automata = [Automaton(pattern) for pattern in wanted]
        self._wanted = list(wanted.values())
        self._classes = sorted({source for automaton in self._automata for source in automaton.classes})
        self._alphabet = representatives(self._classes)
        self._edges: list[list[tuple[str, int]]] = []
        self._work = 0
        self._complete = True
        # For each length, the states from which a string of that length is accepted. They repeat from `_loop` on.
        self._layers = [self._explore()]
        self._loop: int | None = None
        self._layer_numbers = {self._layers[0]: 0}
        self._sources: dict[int, set[int]] = {}
        for source, edges in enumerate(self._edges):
            for _, target in edges:
                self._sources.setdefault(target, set()).add(source)

    @property
    def work(self) -> int:
        return self._work + sum(automaton.work for automaton in self._automata)

    def lengths(self, least: int, most: int | None) -> Iterator[int]:
        """The lengths that its strings have, upwards. Raises `TooComplex` where it cannot tell that none is left."""
        length = last_found = least
        while most is None or length <= most:
            if 0 in self._layer(length):
                yield length
                last_found = length
            elif self._loop is not None and length - last_found > len(self._layers):
                break
            length += 1
        if not self._complete:
            raise TooComplex

    def strings(self, length: int) -> Iterator[str]:
        """Some strings of one of its `lengths`: the most readable, then others that differ from it in one place."""
        path = self._walk(0, length)
        text = "".join(char for char, _ in path)
        yield text
        for at in islice(reversed(range(length)), PLACES_VARIED):
            for char, target in self._edges[path[at - 1][1] if at else 0]:
                if target in self._layer(length - at - 1):
                    rest = "".join(char for char, _ in self._walk(target, length - at - 1))
                    variants = (text[:at] + alike + rest for alike in self._alike(char))
                    yield from (variant for variant in variants if variant != text)

    def _alike(self, char: str) -> list[str]:
        """The character, and the letters and digits that it stands for."""
        return [char] + [
            other
            for other in "bcdefghijklmnopqrstuvwxyz234567890BCDEFGHIJKLMNOPQRSTUVWXYZ"
            if other != char and all(admits(source, other) == admits(source, char) for source in self._classes)
        ]

    def _walk(self, state: int, length: int) -> list[tuple[str, int]]:
        path = []
        for left in reversed(range(length)):
            layer = self._layer(left)
            path.append(next(edge for edge in self._edges[state] if edge[1] in layer))
            state = path[-1][1]
        return path

    def _explore(self) -> frozenset[int]:
        """Builds the product breadth first, as far as half the limit allows, and returns its accepting states."""
        start = tuple(automaton.start for automaton in self._automata)
        states, numbers = [start], {start: 0}
        hopeless = [DEAD if wanted else MATCHED for wanted in self._wanted]
        for state in states:
            edges: list[tuple[str, int]] = []
            self._edges.append(edges)
            self._complete = self._complete and self.work < MAX_WORK // 2
            for char in self._alphabet if self._complete else "":
                self._work += len(state)
                target = tuple(
                    automaton.step(part, char) for automaton, part in zip(self._automata, state, strict=True)
                )
                if all(part != end for part, end in zip(target, hopeless, strict=True)):
                    if target not in numbers:
                        numbers[target] = len(states)
                        states.append(target)
                    edges.append((char, numbers[target]))
        return frozenset(number for state, number in numbers.items() if self._accepts(state))

    def _accepts(self, state: tuple[State, ...]) -> bool:
        return [automaton.accepts(part) for automaton, part in zip(self._automata, state, strict=True)] == self._wanted

    def _layer(self, length: int) -> frozenset[int]:
        while self._loop is None and length >= len(self._layers):
            self._work += 1 + len(self._layers[-1]) // 4
            if self.work > MAX_WORK:
                raise TooComplex
            layer = frozenset().union(*(self._sources.get(state, ()) for state in self._layers[-1]))
            self._loop = self._layer_numbers.get(layer)
            if self._loop is None:
                self._layer_numbers[layer] = len(self._layers)
                self._layers.append(layer)
        if self._loop is not None and length >= len(self._layers):
            length = self._loop + (length - self._loop) % (len(self._layers) - self._loop)
        return self._layers[length]
