"""What a patch may do to a chart under other values than those that it was rendered with."""

import re
from collections.abc import Iterator, Sequence

from bot.render.helm.entry import Entry
from bot.render.helm.outline import Outline
from bot.render.helm.readers import Readers
from bot.render.helm.tracing import Tracer
from bot.render.helm.walking import nodes
from bot.render.helm.wording import conditions_at
from rules.lib.quoting import code
from rules.lib.yaml.edits import Edit, Remove
from rules.lib.yaml.fields import FieldPath, dig, dotted, list_at
from rules.lib.yaml.text import Patch

_CONTAINER_LISTS = ("containers", "initContainers")
# How a template writes each setting where a switch can turn it on, or makes it so outright.
_SETTINGS = {
    "privileged": r"\bprivileged:\s*(?:true|\{\{)",
    "SYS_ADMIN": r"\bSYS_ADMIN\b",
    "runAsUser": r"\brunAsUser:\s*(?:0\b|\{\{[^\n]*(?<![\w.])0\b)",
    "runAsNonRoot": r"\brunAsNonRoot:\s*(?:false|\{\{)",
}
_IN_WORDS = {"privileged": "`privileged: true`", "SYS_ADMIN": "`SYS_ADMIN`"}
# The settings that a hardening key does not go with.
_CONTRADICTED_BY = {
    "allowPrivilegeEscalation": ("privileged", "SYS_ADMIN", "runAsUser", "runAsNonRoot"),
    "drop": ("privileged", "runAsUser", "runAsNonRoot"),
    "runAsNonRoot": ("runAsUser",),
}


def conditions(outline: Outline, tracer: Tracer, edits: Sequence[Edit], patch: Patch) -> Iterator[str]:
    for edit in edits:
        yield from _other_readers(outline, tracer, edit, patch)
        yield from _other_callers(outline, edit, patch)
        if isinstance(edit, Remove):
            continue
        for field, _ in nodes(edit.value, edit.field):
            if "securityContext" in field and field[-1] in _CONTRADICTED_BY:
                yield from _switches(outline, tracer, field)


def _other_readers(outline: Outline, tracer: Tracer, edit: Edit, patch: Patch) -> Iterator[str]:
    value = tracer.value_of(edit.field)
    if value is None or not any(layer.file.path == it.path for layer in tracer.values.layers for it in patch):
        return
    template = outline.output.source.template
    own = {(template, action) for action in template.actions}  # Of an object that is computed whole.
    if along := outline.along(outline.present(edit.field)):
        entry = along[-1][1]
        own = {*((entry.template, action) for action in entry.actions), *conditions_at(entry.template, entry.start)}
    if other := Readers(outline.output.source).other_than(own, value.path):
        yield f"Only if it also suits {code(other.path)}, where {code(dotted(value.path))} has another use."


def _other_callers(outline: Outline, edit: Edit, patch: Patch) -> Iterator[str]:
    for _, entry in outline.along(outline.present(edit.field))[-1:]:
        helper = entry.scope.defined_name if any(it.path == entry.file.path for it in patch) else None
        if helper and (other := Readers(outline.output.source).other_caller(helper)):
            yield f"Only if it also suits {code(other.path)}, where the helper {code(helper)} has another use."


def _switches(outline: Outline, tracer: Tracer, field: FieldPath) -> Iterator[str]:
    holder = field[: field.index("securityContext")]
    is_container = len(holder) > 1 and holder[-2] in _CONTAINER_LISTS
    around = [holder, (*holder[:-2], "securityContext")] if is_container else [holder]
    text = "".join(_text(outline, entry) for each in around if (entry := outline.entry(each)))
    for setting in _CONTRADICTED_BY[str(field[-1])]:
        privileged = (*holder, "securityContext", setting)
        is_value = setting == "privileged" and dig(outline.data, *privileged) is False and tracer.value_of(privileged)
        if is_value or re.search(_SETTINGS[setting], text):
            yield f"Only if nobody uses the chart's switch for {_IN_WORDS.get(setting, 'running as root')}."
            return
    rendered = sum(len(list_at(outline.data, *holder, name)) for name in _CONTAINER_LISTS)
    if not is_container and len(re.findall(r"(?m)^[ -]*image:", text)) > rendered:
        yield "Only if the containers that the chart can switch on in this pod run as a number other than 0."


def _text(outline: Outline, entry: Entry) -> str:
    """With that of the helpers which it includes."""
    helpers = outline.build.wording.included_by(entry.actions)
    pieces = [entry.file.text[entry.start : entry.end], *(it.file.text[start:end] for it, start, end in helpers)]
    return re.sub(r"(?m)^\s*#.*", "", "\n".join(pieces))
