"""The objects in a file, also in a chart's template that only wraps them in conditions and names."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rules.lib.kube.resource import Origin, Resource
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location, Patch

FILLED_IN = "RELEASE-NAME"  # Stands for what an action writes, which is most often that.
_ACTION = r"\{\{(?:[^}]|\}(?!\}))*+\}\}"
_WRITES_NOTHING = r"\{\{-?\s*(if|else|end|with|/\*|\$\w+\s*:?=)"

_outlines: WeakKeyDictionary[SourceFile, list[Resource] | None] = WeakKeyDictionary()


class _Outlined(NamedTuple):
    """An outline has its template's line numbers. A patch to it holds only for lines with no action."""

    origin: Origin
    template: SourceFile

    def locate(self, field: FieldPath) -> Location:
        return self.origin.locate(field)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        for patch in self.origin.patches(edits):
            if all(edit.old == self.template.lines(edit.line, edit.end_line) for edit in patch):
                yield patch


def written_objects(file: SourceFile) -> list[Resource] | None:
    """Those of a template have what all of its branches give. None if it takes a render to know them."""
    if "/templates/" not in f"/{file.path}" or not file.holds("{{"):
        return file.resources
    if file not in _outlines:
        _outlines[file] = _outline(file)
    return _outlines[file]


def _outline(template: SourceFile) -> list[Resource] | None:
    def blanked(action: re.Match[str]) -> str:
        return ("\0" if re.match(_WRITES_NOTHING, action[0]) else FILLED_IN) + "\n" * action[0].count("\n")

    if template.text.count("{{") > template.text.count("}}"):
        return None
    lines, section = [], ""
    for line in re.sub(_ACTION, blanked, template.text).replace("\0", "").split("\n"):
        if key := re.match(r"(\w+):|---", line):
            section = key[1] or ""
        stands_alone = line.strip() and not line.replace(FILLED_IN, "").strip()
        if FILLED_IN in line and (section == "rules" or (stands_alone and section == "spec")):
            return None
        lines.append("" if stands_alone else line)
    outline = SourceFile(template.path, "\n".join(lines))
    if outline.parsed.problem:
        return None
    return [Resource(each.data, each.path, _Outlined(each.origin, template)) for each in outline.resources] or None
