"""Gives a value the type that its field takes."""

import json
import re
from contextlib import suppress
from typing import Any

from rules.engine.fix import Fix, safe, unsafe
from rules.lib.apiserver.builtin.decoding import Decoded, Misfit
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.scalars import resolve
from rules.object.common.harm import frozen_condition, is_grave, restores
from rules.object.common.subjects import Subject


def retyped(subject: Subject, misfit: Misfit) -> tuple[str, Fix | None]:
    """What to do, and the fix."""
    value, wanted = misfit.value, misfit.type
    in_chart = subject.unit.kind == "chart"
    if wanted == "string" and not isinstance(value, dict | list):
        advice = "Put it in quotes, or pipe it through `quote`." if in_chart else "Put it in quotes."
        text = _as_written(subject, misfit)
        doubt = (
            "" if text or (in_chart and type(value) in (int, bool)) else "Only if the quoted text is what was meant."
        )
        return advice, _fix(subject, misfit, text or json.dumps(value), doubt)
    if isinstance(value, str) and (plain := _unquoted(value)) is not None and _fits(subject, plain, wanted):
        doubt = _doubt_unquoted(subject, misfit, plain)
        return "Remove the quotes.", _fix(subject, misfit, plain, doubt)
    if wanted[0] == "[" and value and _fits(subject, [value], wanted):
        if isinstance(value, str) and re.search(r"[\s,]", value):
            return "Write each item on a line of its own, after a dash.", None
        return "Start each item with a dash.", _fix(subject, misfit, [value], "Only if this is the list's one item.")
    if isinstance(value, list) and len(value) == 1 and _fits(subject, value[0], wanted):
        return "Remove the dash.", _fix(subject, misfit, value[0], "Only if the setting should take effect.")
    return "", None


def _doubt_unquoted(subject: Subject, misfit: Misfit, plain: Any) -> str:
    key = misfit.field[-1]
    if type(plain) is int and (key in ("mode", "defaultMode")) != bool(re.match(r"0.", misfit.value)):
        return f"Only if the decimal number {plain} is meant: YAML reads one with a leading 0 as octal, and no other."
    if is_grave(subject, misfit.field, plain):
        return f"Only if {code(f'{key}: {misfit.value}')} should take effect."
    return ""


def _fix(subject: Subject, misfit: Misfit, value: Any, doubt: str) -> Fix | None:
    edits = [Set(subject.in_resource(misfit.field), value)]
    doubt = frozen_condition(subject, misfit.field, value) or doubt
    return safe(edits) if not doubt or restores(subject, misfit.field, value) else unsafe(edits, condition=doubt)


def _fits(subject: Subject, value: Any, type_name: str) -> bool:
    return not Decoded(value, type_name, subject.decoded.minor, subject.is_open).misfits


def _unquoted(text: str) -> Any:
    with suppress(ValueError):
        return resolve(text)
    return None


def _as_written(subject: Subject, misfit: Misfit) -> str:
    """`1.10` must become "1.10", and `on` "on". Empty if the line does not tell."""
    path, line, end_line = subject.resource.origin.locate(subject.in_resource(misfit.field))
    text = "".join(file.lines(line, end_line) for file in subject.snapshot.repository.files([path]))
    words = re.findall(r"(?m)(?:^ *-|[:,\[]|^ +) *([\w.+-]+)(?= *(?:[,\]}]|\s#|\r?$))", text)
    fitting = {word for word in words if repr(_unquoted(word)) == repr(misfit.value)}
    return fitting.pop() if len(fitting) == 1 else ""
