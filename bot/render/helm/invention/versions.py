"""Meets a `semverCompare` on an application's version, which charts work out in ways that are not followed."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bot.render.helm.invention.functions import FUNCTIONS
from bot.render.helm.invention.model import Model, canonical
from bot.render.helm.values import last_key
from rules.engine.invented import Setting
from rules.lib.gotemplate.terms import Call, Constant, Term, Value, parts

_NAMES = ("versionoverride", "version", "tag")  # The likeliest to win comes first.


def version_settings(model: Model, term: Term, wanted: bool) -> Iterator[Setting]:
    match term:
        case Call("semverCompare", (Constant(str(constraint)), version)):
            runs = {model.flow.run_of(part) for part in parts(version)}
            paths = [part.path for part in parts(version) if isinstance(part, Value)]
            paths += [read.path for read in model.usage.reads if read.run in runs] if any(runs) else []
            named = [path for name in _NAMES for path in sorted(paths, key=len) if last_key(path).lower() == name]
            for path in named[:1]:
                yield from (Setting("switch", canonical(path), it) for it in _meeting(constraint, wanted)[:1])


def _meeting(constraint: str, wanted: bool) -> list[str]:
    found = []
    for prefix, *numbers in re.findall(r"(v?)(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?", constraint):
        major, minor, patch = (int(number or 0) for number in numbers)
        below = (major, minor - 1, 0) if minor else (max(major - 1, 0), 0, 0)
        for near in (major, minor, patch), (major, minor + 1, 0), below:
            version = prefix + ".".join(map(str, near))
            with suppress(ValueError):
                found += [version] * (FUNCTIONS["semverCompare"](constraint, version) == wanted)
    return found
