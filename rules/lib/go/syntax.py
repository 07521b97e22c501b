"""The declarations of a Go file, each with the markers that controller-tools gives it."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakKeyDictionary

from rules.lib.go.markers import Marker, string
from rules.lib.yaml.text import Location, TextFile

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_MOST_NESTED = 20


class Type(NamedTuple):
    """A type as it is written. A pointer is the same as what it points to."""

    form: Literal["named", "slice", "map", "struct", "other"]
    name: str = ""
    package: str = ""  # As its file calls it.
    element: "Type | None" = None


class Field(NamedTuple):
    json_name: str  # Empty for one that is inlined.
    options: tuple[str, ...]
    type: Type
    markers: tuple[Marker, ...]
    location: Location
    first_line: int  # That of its comments.
    go_name: str  # Empty for one that is embedded.


class Declaration(NamedTuple):
    name: str
    type: Type
    fields: tuple[Field, ...]  # Those with a JSON tag.
    markers: tuple[Marker, ...]
    location: Location  # Its first line.
    first_line: int
    last_line: int


class Constant(NamedTuple):
    value: str
    location: Location
    first_line: int


class Comment(NamedTuple):
    text: str  # From after the `//`. Empty for a block comment.
    location: Location


class GoFile:
    def __init__(self, file: TextFile) -> None:
        self.path = file.path
        self.package = ""
        self.imports: dict[str, str] = {}  # The path for each name.
        self.types: dict[str, Declaration] = {}
        self.constants: dict[str, list[Constant]] = {}  # Literal strings, by the name of their type.
        self.package_markers: list[Marker] = []
        self.doc_markers: list[Marker] = []  # In the doc comment of a declaration, where none is the package's.
        self.comments: list[Comment] = []  # Those outside functions.
        self.marshalled: set[str] = set()  # The types that write their own JSON.
        # The grammar needs the last line's end, which Go does not.
        root = _parser().parse(f"{file.text}\n".encode(errors="replace")).root_node
        self.is_broken = root.has_error and not _has_sound_declarations(root)
        for node, free, near, doc in self._commented(root):
            self._read(node, free, near, doc)

    def _read(self, node: "Node | None", free: list[Comment], near: list[Comment], doc: list[Comment]) -> None:
        kind = node.type if node else ""
        self.package_markers += _markers(free + near)
        if node and kind == "package_clause":
            self.package = _text(node.named_children[0]) if node.named_children else ""
            self.package_markers += _markers(doc)
            return
        self.doc_markers += _markers(doc)
        if node and kind == "import_declaration":
            for spec in (spec for child in node.named_children for spec in (child, *child.named_children)):
                if spec.type == "import_spec":
                    path = string(_text(spec.child_by_field_name("path")))
                    self.imports[_text(spec.child_by_field_name("name")) or path.rpartition("/")[2]] = path
        elif node and kind == "type_declaration":
            is_group = any(child.type == "(" for child in node.children)
            for inner, _, own_near, own_doc in self._commented(node):
                if inner and inner.type in ("type_spec", "type_alias"):
                    self._declare(inner, own_near + own_doc if is_group else near + doc)
        elif node and kind == "const_declaration":
            for inner, _, _, own_doc in self._commented(node):
                if inner:
                    self._define(inner, own_doc if any(child.type == "(" for child in node.children) else doc)
        elif node and _text(node.child_by_field_name("name")) in ("MarshalJSON", "MarshalText"):
            self.marshalled.update(re.findall(r"(\w+)\s*\)$", _text(node.child_by_field_name("receiver"))))

    def _declare(self, spec: "Node", comments: list[Comment]) -> None:
        name, written = _text(spec.child_by_field_name("name")), spec.child_by_field_name("type")
        is_struct = written is not None and written.type == "struct_type" and written.named_children
        fields = tuple(self._fields(written.named_children[-1])) if written and is_struct else ()
        _, line, last = self._location(spec)
        first = comments[0].location.line if comments else line
        location = Location(self.path, line, line)
        self.types[name] = Declaration(name, _type(written), fields, _markers(comments), location, first, last)

    def _define(self, spec: "Node", doc: list[Comment]) -> None:
        location = self._location(spec)
        first = doc[0].location.line if doc else location.line
        name, values = _text(spec.child_by_field_name("type")), spec.child_by_field_name("value")
        for value in values.named_children if name and values else ():
            if value.type.endswith("string_literal"):
                self.constants.setdefault(name, []).append(Constant(string(_text(value)), location, first))

    def _fields(self, body: "Node") -> Iterator[Field]:
        for node, _, near, doc in self._commented(body):
            tag = node and re.search(r'(?:^|\s)json:"([^"]*)"', string(_text(node.child_by_field_name("tag"))))
            is_embedded = node and node.type == "field_declaration" and not node.child_by_field_name("name")
            if node and (tag[1] != "-" if tag else is_embedded):
                name, *options = tag[1].split(",") if tag else [""]
                location, comments = self._location(node), near + doc
                yield Field(
                    "" if "inline" in options else name,
                    tuple(options),
                    _type(node.child_by_field_name("type")),
                    _markers(comments),
                    location,
                    comments[0].location.line if comments else location.line,
                    _text(node.child_by_field_name("name")),
                )

    def _commented(self, parent: "Node") -> Iterator[tuple["Node | None", list[Comment], list[Comment], list[Comment]]]:
        """Each child with the comments above it: those far off, the nearest block, and its doc comment."""
        blocks: list[list[Comment]] = []
        code_ends = 0
        for node in parent.children:
            location = self._location(node)
            if node.type == "comment":
                text = _text(node)
                self.comments.append(comment := Comment(text[2:].strip() if text.startswith("//") else "", location))
                if blocks and blocks[-1][-1].location.end_line + 1 >= location.line:
                    blocks[-1].append(comment)
                elif location.line > code_ends:
                    blocks.append([comment])
            elif node.is_named:
                doc = blocks.pop() if blocks and blocks[-1][-1].location.end_line + 1 == location.line else []
                near = blocks.pop() if blocks else []
                yield node, [comment for block in blocks for comment in block], near, doc
                blocks, code_ends = [], location.end_line
            elif node.type in ("{", "("):
                code_ends = location.line
        yield None, [comment for block in blocks for comment in block], [], []

    def _location(self, node: "Node") -> Location:
        return Location(self.path, node.start_point[0] + 1, node.end_point[0] + 1)


_parsed: WeakKeyDictionary[TextFile, GoFile] = WeakKeyDictionary()


def parse(file: TextFile) -> GoFile:
    if file not in _parsed:
        _parsed[file] = GoFile(file)
    return _parsed[file]


def markers_in(files: Iterable[TextFile], start: str) -> Iterator[tuple[Marker, bool]]:
    """Of the files that hold `start`. False goes with one in a doc comment, which controller-gen passes over."""
    for file in files:
        if start in file.text and not (parsed := parse(file)).is_broken:
            yield from ((marker, True) for marker in parsed.package_markers)
            yield from ((marker, False) for marker in parsed.doc_markers)


@cache
def _parser() -> "Parser":
    import tree_sitter_go
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_go.language()))


def _has_sound_declarations(root: "Node") -> bool:
    """Go gains expressions before the grammar does, such as `new(1)`. Those in a function's body hide nothing."""

    def is_only_in_body(node: "Node") -> bool:
        body = node.child_by_field_name("body")
        if body is None or any(child.has_error for child in node.children if child != body):
            return False
        return _text(body).endswith("}") and not re.search(r"(?m)^(func|type) ", _text(body))

    faulty = [node for node in root.children if node.has_error]
    return bool(faulty) and not root.is_error and all(map(is_only_in_body, faulty))


def _text(node: "Node | None") -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _markers(comments: list[Comment]) -> tuple[Marker, ...]:
    return tuple(Marker(text[1:], location) for text, location in comments if text.startswith("+"))


def _type(node: "Node | None", depth: int = 0) -> Type:
    if node is None or depth > _MOST_NESTED:
        return Type("other")
    part = node.child_by_field_name
    match node.type:
        case "type_identifier":
            return Type("named", _text(node))
        case "qualified_type":
            return Type("named", _text(part("name")), _text(part("package")))
        case "pointer_type" if node.named_children:
            return _type(node.named_children[-1], depth + 1)
        case "slice_type" | "array_type":
            return Type("slice", element=_type(part("element"), depth + 1))
        case "map_type":
            return Type("map", element=_type(part("value"), depth + 1))
    return Type("struct" if node.type == "struct_type" else "other")
