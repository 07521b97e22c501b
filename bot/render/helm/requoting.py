"""Adds or removes the quotes around what a template prints, so that it is right for any value."""

import json
import re
from collections.abc import Sequence

from bot.render.helm.outline import Outline
from rules.lib.yaml.edits import Edit, Set
from rules.lib.yaml.fields import dig
from rules.lib.yaml.text import Patch, Splice

_PIPED = r" *\| *s?quote(?= *-?\}\}$)"
_PRINTED_WITH_EXPONENT = 1_000_000  # From a values file, Go prints this as `1e+06`, and quotes would keep that.
_CALLED = r"(?<=^\{\{ )s?quote "


def requoting(outline: Outline, edits: Sequence[Edit]) -> Patch:
    """Empty unless each edit changes only the type of a value that an action prints."""
    patches = dict.fromkeys(_requoted(outline, edit) for edit in edits)
    return tuple(sorted(line for patch in patches for line in patch)) if all(patches) else ()


def _requoted(outline: Outline, edit: Edit) -> Patch:
    old, entry = dig(outline.data, *edit.field), outline.entry(edit.field)
    if not isinstance(edit, Set) or not entry or entry.packed_at or entry.end_line > entry.line:
        return ()
    start, end = entry.value_span
    text, actions = entry.file.text[start:end], entry.template.actions_in(start, end)
    if not actions or not all(action.prints for action in actions):
        return ()
    if isinstance(old, int | float) and edit.value == json.dumps(old):
        if abs(old) >= _PRINTED_WITH_EXPONENT and not re.search(r"\bint(64)?\b", text):
            return ()
        is_one_action = (actions[0].start, actions[0].end) == (start, end)
        written = re.sub(r"( *-?\}\})$", r" | quote\1", text) if is_one_action else f'"{text}"'
    elif isinstance(edit.value, int | float) and old == json.dumps(edit.value):
        written = text[1:-1] if text[0] == text[-1] in "\"'" else re.sub(f"{_PIPED}|{_CALLED}", "", text)
    else:
        return ()
    return entry.file.patch([Splice(start, end, written)]) if written != text else ()
