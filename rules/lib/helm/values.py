"""The entries of a values file, and how Helm lays one set of values over another."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rules.lib.helm.chart import Keys, Member, content_of
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import Document, Map
from rules.lib.yaml.fields import FieldPath, dig, mapping_at
from rules.lib.yaml.text import Location


class Given(NamedTuple):
    """Values that the repository gives: a whole file, or the mapping at `root` in one of its documents."""

    file: SourceFile
    document: Document | None = None
    root: FieldPath = ()
    is_whole_file: bool = False  # Although it has a document: a generator puts the file into a ConfigMap.

    @property
    def documents(self) -> list[Document]:
        return [self.document] if self.document else list(self.file.documents)

    @property
    def data(self) -> list[Any]:
        return [dig(document.data, *self.root) for document in self.documents]

    @property
    def text(self) -> str:
        return json.dumps(self.data[0], default=str) if self.document else self.file.text

    @property
    def merged(self) -> dict[str, Any]:
        """Of all its documents."""
        merged: dict[str, Any] = {}
        for data in self.data:
            merged = laid_over(merged, mapping_at(data), keeps_null=True)
        return merged

    def line(self, field: FieldPath) -> Location:
        """Of the field's key, or of the nearest one above it that is written."""
        document = max(reversed(self.documents), key=lambda it: depth_in(dig(it.data, *self.root), field))
        start, _ = document.span((*self.root, *field))
        return self.file.location(start, start)

    def comment_on(self, field: FieldPath) -> str:
        """The comment lines above a key, and the comment beside it."""
        first = line = self.line(field).line
        while first > 1 and self.file.lines(first - 1).lstrip().startswith("#"):
            first -= 1
        return " ".join(re.findall(r"#(.*)", self.file.lines(first, line)))

    def is_shared(self, field: Keys) -> bool:
        """Whether an anchor or an alias ties it to another place."""
        for document in (each for each in self.documents if each.has_anchors):
            node = dig(document.data, *self.root)
            for depth, key in enumerate(field, 1):
                if not isinstance(node, Map) or key not in node:
                    break
                start, _, end = node.spans[key]
                mark = r"(?s).*?[\s\[{,][&*][\w.-]" if depth == len(field) else r"[^\n]*?:\s+[&*][\w.-]"
                if key in (node.merged or ()) or re.compile(mark).match(self.file.text, start, max(end, start)):
                    return True
                node = node[key]
        return False


def depth_in(data: Any, field: FieldPath) -> int:
    """How many steps of a path are there."""
    for depth, step in enumerate(field):
        if not (isinstance(data, dict) and step in data):
            return depth
        data = data[step]
    return len(field)


def leaves(data: Any, above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """A list and an empty mapping are leaves."""
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, dict) and value:
            yield from leaves(value, (*above, key))
        else:
            yield (*above, key), value


def laid_over(below: dict[str, Any], above: dict[str, Any], keeps_null: bool = False) -> dict[str, Any]:
    """Mappings are merged, all else is replaced, and null takes a key away."""
    merged = dict(below)
    for key, value in above.items():
        if value is None and key in merged and not keeps_null:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = laid_over(merged[key], value, keeps_null)
        else:
            merged[key] = value
    return merged


def defaults_of(members: Sequence[Member]) -> dict[str, Any]:
    """Those of all members, as the outermost chart sees them."""
    merged: dict[str, Any] = {}
    for chart, scope, _ in reversed(members):
        own = mapping_at(content_of(chart, "values.yaml")) if chart else {}
        for key in reversed(scope):
            own = {key: own}
        merged = laid_over(merged, own, keeps_null=True)
    return merged
