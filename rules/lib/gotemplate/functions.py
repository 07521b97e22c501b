"""What Helm's functions do with their arguments, as far as that decides which values are read."""

from collections.abc import Iterator, Sequence

from rules.lib.gotemplate.records import Use
from rules.lib.gotemplate.terms import ANY, Call, Constant, Term, Value, below, call, either, keys_of

_MOST_KEYS = 40
_TESTS = frozenset(("not", "empty", "len", "kindIs", "kindOf", "typeIs", "typeOf", "typeIsLike", "all", "any"))
_CHOICES = frozenset(("default", "coalesce", "or", "and", "required"))
_HOLDERS = frozenset(("dict", "list", "merge", "concat"))
_COPIES = frozenset(("deepCopy", "omit", "unset", "compact", "uniq", "rest", "initial", "reverse", "without", "slice"))
_SYNONYMS = {"mergeOverwrite": "merge", "tuple": "list", "template": "include", "push": "append"}


def plain_name(function: str) -> str:
    if function.startswith("must") and len(function) > 4:
        function = function[4].lower() + function[5:]
    return _SYNONYMS.get(function, function)


def result(function: str, arguments: Sequence[Term]) -> Term:
    if not arguments:
        return call(function)
    if (found := looked_up(function, arguments)) and function != "hasKey":
        return call("default", arguments[-2], found) if function == "dig" else found
    if function in _COPIES:
        return _shifted(function, arguments[0])
    if function in ("fromYaml", "fromJson", "fromYamlArray", "fromJsonArray") and (copied := _dumped(arguments[0])):
        return copied
    if function in ("first", "last"):
        return below(arguments[0], 0 if function == "first" else ANY)
    if function in ("append", "prepend"):
        return call("concat", arguments[0], call("list", *arguments[1:]))
    if function == "pick":
        return call("dict", *(part for key in arguments[1:] for part in (key, _at(arguments[0], [key]))))
    if function == "pluck":
        return _shifted(function, call("list", *(_at(each, arguments[:1]) for each in arguments[1:])))
    if function == "set":
        return call("merge", arguments[0], call("dict", *arguments[1:]))
    return _joined(function, arguments) or call(function, *arguments)


def looked_up(function: str, arguments: Sequence[Term]) -> Term | None:
    """The entry that a function asks a mapping for."""
    if function in ("index", "get", "hasKey") and arguments:
        return _at(arguments[0], arguments[1:])
    return _at(arguments[-1], arguments[:-2]) if function == "dig" and len(arguments) > 2 else None


def uses(function: str, arguments: Sequence[Term]) -> Iterator[tuple[Term, Use]]:
    """Beyond passing an argument on in its result."""
    if function in _TESTS or function in _CHOICES:
        yield from ((each, "test") for each in arguments)
    elif function == "ternary":
        yield from ((each, "test") for each in arguments[2:])
    elif function == "keys":
        yield from ((each, "range") for each in arguments)
    elif function == "dict":
        yield from ((each, "whole") for each in arguments[::2])
    elif function == "dig":
        yield from ((each, "whole") for each in arguments[:-2])
    elif function == "pluck":
        yield from ((each, "whole") for each in arguments[:1])
    elif function in ("index", "get", "hasKey", "pick", "set") or function in _COPIES:
        yield from ((each, "whole") for each in arguments[1 : 2 if function == "set" else None])
        if function in ("hasKey", "set") and arguments:
            yield _at(arguments[0], arguments[1:2]), "test" if function == "hasKey" else "set"
    elif function not in _HOLDERS and function not in ("first", "last", "append", "prepend"):
        yield from ((each, "whole") for each in arguments)


def _shifted(function: str, items: Term) -> Term:
    """Where a function drops or reorders the items of a list, any of them may come first."""
    if not (isinstance(items, Call) and items.function == "list" and len(items.arguments) > 1):
        return items
    if function in ("compact", "pluck"):
        return call("list", call("coalesce", *items.arguments), *items.arguments[1:])
    return items if function in ("deepCopy", "uniq") else call("list", either(items.arguments))


def _dumped(text: Term) -> Term | None:
    """The value that a text was made of, which charts do to pass all of it through `tpl`."""
    match text:
        case Call("tpl", (inner, _)):
            return _dumped(inner)
        case Call("toYaml" | "toJson", (Value() as value,)):
            return value
    return None


def _at(term: Term, keys: Sequence[Term]) -> Term:
    for key in keys:
        names = keys_of(key)
        is_few = len(names) * (term.size if isinstance(term, Call) else 1) <= _MOST_KEYS or len(names) == 1
        term = either(below(term, name) for name in names) if is_few else below(term, ANY)
    return term


def _joined(function: str, arguments: Sequence[Term]) -> Constant | None:
    """Names of keys and helpers are often put together from constants."""
    texts = [each.value for each in arguments if isinstance(each, Constant) and isinstance(each.value, str)]
    if len(texts) < len(arguments) or sum(map(len, texts)) > 1000:
        return None
    if function in ("print", "toString"):
        return Constant("".join(texts))
    if function == "printf" and texts[0].count("%") == texts[0].count("%s") == len(texts) - 1:
        return Constant(texts[0] % tuple(texts[1:]))
    return None
