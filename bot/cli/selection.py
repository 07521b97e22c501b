"""Rules as the command line names them."""

from collections.abc import Callable, Collection, Iterable

from bot.errors import UserError
from rules.engine.registry import rule_ids


def selection(selected: Iterable[str], ignored: Iterable[str]) -> Callable[[str], bool]:
    """Tells by its id whether a rule is wanted. An id goes before a family, and then `--ignore` before `--select`."""
    wanted = dict.fromkeys(_names(selected), True)
    default = not wanted
    wanted |= dict.fromkeys(_names(ignored), False)
    return lambda rule: wanted.get(rule, wanted.get(rule.partition("/")[0], default))


def no_such_rule(name: str) -> UserError:
    from difflib import get_close_matches

    known = sorted(_known_names())
    # People leave out the family, or guess the wrong one.
    last_part = name.lower().rpartition("/")[2]
    by_last_part = {it.rpartition("/")[2]: it for it in known}
    close = (
        get_close_matches(name.lower(), known, n=1, cutoff=0.85)
        or [it for it in known if it.rpartition("/")[2] == last_part]
        or [by_last_part[it] for it in get_close_matches(last_part, by_last_part, n=1, cutoff=0.7)]
        or get_close_matches(name.lower(), known, n=1)
    )
    hint = f"did you mean {' or '.join(close)}?" if close else "`manifest-review rules` lists them"
    return UserError(f"there is no rule {name or 'without a name'}; {hint}")


def _names(arguments: Iterable[str]) -> list[str]:
    names = [it.strip().removesuffix("*").removesuffix("/") for argument in arguments for it in argument.split(",")]
    for name in names:
        if name not in _known_names():
            raise no_such_rule(name)
    return names


def _known_names() -> Collection[str]:
    return {name for rule in rule_ids() for name in (rule, rule.partition("/")[0])}
