"""What an expression denotes, whatever the values are. Variables, the dot and helpers' arguments are resolved."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

# In a path: any item of a list or entry of a mapping, through `range` or a key that is computed.
ANY = "\0"
Path = tuple[str | int, ...]

_LARGEST = 300  # The terms in one term.
# They give one of their arguments, or what is made of several, with the same keys.
_CHOOSERS = frozenset(("default", "coalesce", "or", "and", "either", "merge", "concat"))


@dataclass(frozen=True, slots=True)
class Value:
    """What lies at a path below the `.Values` of the outermost chart."""

    path: Path


@dataclass(frozen=True, slots=True)
class Context:
    """The dot that Helm gives a template, or a field of it such as `("Release", "Name")`."""

    fields: Path = ()
    scope: Path = ()  # Where its `.Values` lies in those of the outermost chart.


@dataclass(frozen=True, slots=True)
class Constant:
    value: str | int | float | bool | None


@dataclass(frozen=True, slots=True)
class Call:
    """A function with its arguments, the piped one last. `mustX` is given as `x`, and every merge as `merge`.

    Beside Helm's own there are `either` (one of the arguments), `key` (of an item of a `range` over its argument),
    `method` (its first argument is such as `.Capabilities.APIVersions.Has`) and `unknown`. The arguments of `include`
    lead to what it prints through `Flow.run_of`. A variable that a branch assigns to becomes a `ternary`.
    """

    function: str
    arguments: tuple["Term", ...] = ()
    size: int = field(default=1, compare=False, repr=False)
    _hash: int = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_hash", hash((self.function, self.arguments)))

    def __hash__(self) -> int:
        return self._hash


Term = Value | Context | Constant | Call
UNKNOWN = Call("unknown")
NIL = Constant(None)


def call(function: str, *arguments: Term) -> Call:
    return Call(function, arguments, 1 + sum(each.size if isinstance(each, Call) else 1 for each in arguments))


def is_too_large(term: Term) -> bool:
    return isinstance(term, Call) and term.size > _LARGEST


def either(terms: Iterable[Term]) -> Term:
    distinct = [term for term in dict.fromkeys(terms) if term != NIL]
    return call("either", *distinct) if len(distinct) > 1 else next(iter(distinct), NIL)


def alternatives(term: Term) -> Iterator[Term]:
    """What it may be, or is merged from: `a | default b` is `a` or `b`."""
    if not isinstance(term, Call):
        yield term
    elif term.function in _CHOOSERS or term.function == "ternary":
        for argument in term.arguments[: 2 if term.function == "ternary" else None]:
            yield from alternatives(argument)
    elif term.function == "required" and term.arguments:
        yield from alternatives(term.arguments[-1])
    else:
        yield term


def contents(term: Term) -> Iterator[Value | Context]:
    """The values that it is, or holds as they are in a `dict` or `list`."""
    for each in alternatives(term):
        if isinstance(each, Value | Context):
            yield each
        elif isinstance(each, Call) and each.function in ("dict", "list"):
            for argument in each.arguments:
                yield from contents(argument)


def parts(term: Term) -> Iterator[Term]:
    """Itself and every term in it."""
    yield term
    for argument in term.arguments if isinstance(term, Call) else ():
        yield from parts(argument)


def keys_of(term: Term) -> list[str | int]:
    """The keys that a term may stand for."""
    keys = (each.value if isinstance(each, Constant) else None for each in alternatives(term))
    return list(dict.fromkeys(key if isinstance(key, str | int) else ANY for key in keys))


def below(term: Term, key: str | int) -> Term:
    """`term.key`"""
    if isinstance(term, Value):
        return term if key == "AsMap" else Value((*term.path, key))
    if isinstance(term, Context):
        return _below(term, key)
    return either(_below(each, key) for each in alternatives(term))


def _below(term: Term, key: str | int) -> Term:
    if isinstance(term, Value):
        return below(term, key)
    if isinstance(term, Context):
        if key == "Values":
            return Value(term.scope)
        if term.fields == ("Subcharts",):
            return Context((), (*term.scope, key))
        return Context((*term.fields, key), term.scope)
    if isinstance(term, Constant):
        return NIL
    if term.function == "dict":
        entries = zip(term.arguments[::2], term.arguments[1::2], strict=False)
        return either(value for name, value in entries if key == ANY or not {key, ANY}.isdisjoint(keys_of(name)))
    if term.function == "list":
        is_place = isinstance(key, int) and 0 <= key < len(term.arguments)
        return term.arguments[int(key)] if is_place else either(term.arguments)
    return Value(()) if key == "Values" else UNKNOWN


def overlap(one: Path, other: Path) -> bool:
    """Whether two paths may be the same, or one lie below the other."""
    return all(a == b or ANY in (a, b) for a, b in zip(one, other, strict=False))


class PathSet:
    """Asks `overlap` of many paths at once."""

    def __init__(self, paths: Iterable[Path] = ()) -> None:
        self._ends_here = False
        self._below: dict[str | int, PathSet] = {}
        for path in paths:
            node = self
            for step in path:
                node = node._below.get(step) or node._below.setdefault(step, PathSet())
            node._ends_here = True

    def overlaps(self, path: Path) -> bool:
        if self._ends_here or not path:
            return self._ends_here or bool(self._below)
        steps = self._below if path[0] == ANY else self._below.keys() & {path[0], ANY}
        return any(self._below[step].overlaps(path[1:]) for step in steps)
