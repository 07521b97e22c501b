"""The changes to Go source from which controller-gen would write an edited CRD or role."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from rules.lib.apiserver.definition import Definition
from rules.lib.go.facts import (
    LIST_KEYS,
    MARKERS,
    REQUIRED,
    RULES,
    VALIDATION,
    Aspect,
    Fact,
    aspects_in,
    in_schema,
    is_same,
)
from rules.lib.go.kinds import facts_of_kind, members_of, root_of
from rules.lib.go.markers import Marker, spelt
from rules.lib.go.packages import Packages
from rules.lib.go.rbac import Grant, grant_of, marker_for
from rules.lib.go.values import BUILT_IN, ITEMS, Value
from rules.lib.kube.permissions import Permission, as_rules
from rules.lib.kube.repository import Repository
from rules.lib.yaml.edits import Edit, apply_edits
from rules.lib.yaml.fields import mapping_at
from rules.lib.yaml.text import LineEdit, Location, Patch, TextFile, apply_line_edits, lines_of

_TAG = r'(json:"[^"]*)"'


class _Wish(NamedTuple):
    """One thing that the edited schema says otherwise."""

    version: str
    names: tuple[str, ...]  # The way to the value.
    aspect: Aspect | None  # None where the value itself is to come back.
    value: Any = None


def patch_for_crd(new: Packages, old: Packages | None, definition: Definition, edits: Sequence[Edit]) -> Patch:
    """Empty unless the patched types are seen to say all that the edits do. `old` has the lines to restore."""
    edited = apply_edits(definition.resource.data, edits)
    schemas = [version.schema_field for version in definition.versions]
    if not all(any(edit.field[: len(field)] == field for field in schemas) for edit in edits):
        return _restored_kind_markers(new, old, definition, edited, edits) if old else ()
    wishes = [
        wish
        for version in definition.versions
        for wish in _wishes(version.schema, mapping_at(edited, *version.schema_field), _Wish(version.name, (), None))
    ]
    lines = {edit for wish in wishes for edit in _Rewriter(new, old, definition, wish).edits()}
    if not lines or len(lines_of(patch := tuple(sorted(lines)))) < sum(it.end_line - it.line + 1 for it in lines):
        return ()
    files = new.repository.files({edit.path for edit in patch})
    patched = Packages(new.repository, {file.path: _applied(file, patch) for file in files})
    return patch if all(_is_granted(patched, definition, wish) for wish in wishes) else ()


def patch_for_role(repository: Repository, grant: Grant, removed: set[Permission], added: set[Permission]) -> Patch:
    """Rewrites the marker, or adds to it where nothing is to go."""
    wanted = (grant.permissions - removed) | added if removed else added
    texts = [marker_for(rule, grant.namespace) for rule in as_rules(wanted)]
    written = (grant_of(Marker(text.partition("+")[2], grant.marker.location)) for text in texts)
    if {it for own in written if own for it in own.permissions} != wanted or not "".join(texts).isprintable():
        return ()
    path, line, _ = grant.marker.location
    (file,) = repository.files([path])
    opening = file.lines(line).partition("+")[0]
    kept = "" if removed else file.lines(line).rstrip("\r\n") + file.newline
    return (file.replace_lines(line, line, kept + "".join(opening + text[3:] + file.newline for text in texts)),)


def _restored_kind_markers(
    new: Packages, old: Packages, definition: Definition, edited: Any, edits: Sequence[Edit]
) -> Patch:
    """Puts back the marker of a subresource, where each edit brings one back."""
    lines = []
    for version in definition.versions:
        own = [edit for edit in edits if edit.field[: len(version.field) + 1] == (*version.field, "subresources")]
        edits = [edit for edit in edits if edit not in own]
        now, before = (root_of(side, definition, version.name) for side in (new, old)) if own else (None, None)
        for name in mapping_at(edited, *version.field, "subresources").keys() - version.subresources.keys():
            fact = before and facts_of_kind(before.declarations[0]).get(Aspect("subresources", name))
            if not (fact and now and now.declarations[0].markers):
                return ()
            lines.append((now.declarations[0].markers[0].location, _lines(old, fact.location)))
    if edits or len(lines) != 1:
        return ()
    ((first, marker),) = lines
    (file,) = new.repository.files([first.path])
    return (file.replace_lines(*first[1:], file.lines(*first[1:]) + marker),)


def _applied(file: TextFile, patch: Patch) -> TextFile:
    content = apply_line_edits((file.bom + file.text).encode(), (edit for edit in patch if edit.path == file.path))
    return TextFile(file.path, content.decode())


def _wishes(schema: dict[str, Any], edited: dict[str, Any], at: _Wish) -> Iterator[_Wish]:
    if schema is edited:
        return
    if schema.get("type") != edited.get("type"):
        yield at._replace(aspect=Aspect("type"), value=edited.get("type"))
        return
    for aspect in dict.fromkeys((*aspects_in(schema), *aspects_in(edited))):
        if not is_same(aspect, in_schema(schema, aspect), wanted := in_schema(edited, aspect)):
            yield at._replace(aspect=aspect, value=wanted)
    members = members_of(schema)
    for name, member in members_of(edited).items():
        inner = at._replace(names=(*at.names, name))
        yield from _wishes(members[name], member, inner) if name in members else [inner]


def _value_at(packages: Packages | None, definition: Definition, version: str, names: Sequence[str]) -> Value | None:
    value = root_of(packages, definition, version) if packages else None
    for name in names:
        value = value.children.get(name) if value else None
    return value


def _is_granted(packages: Packages, definition: Definition, wish: _Wish) -> bool:
    value = _value_at(packages, definition, wish.version, wish.names)
    if value is None or wish.aspect is None:
        return value is not None and _compiles(packages, value)
    return is_same(wish.aspect, value.fact(wish.aspect).value, wish.value) and _compiles(packages, value)


def _compiles(packages: Packages, value: Value) -> bool:
    """A restored field may name a type or an import that went with it."""
    written = value.written
    while written.element:
        written = written.element
    if written.package:
        return written.package in value.file.imports
    return written.name in (*BUILT_IN, "byte") or packages.declaration_of(written, value.file) is not None


class _Rewriter:
    def __init__(self, new: Packages, old: Packages | None, definition: Definition, wish: _Wish) -> None:
        self._new, self._old, self._wish = new, old, wish
        self._now = partial(_value_at, new, definition, wish.version)
        self._before = partial(_value_at, old, definition, wish.version)

    def edits(self) -> Iterator[LineEdit]:
        _, names, aspect, wanted = self._wish
        value = self._now(names)
        if aspect is None:
            yield from () if value else self._restored_field()
        elif value is None or is_same(aspect, value.fact(aspect).value, wanted):
            return  # The Go is mended already, and the CRD is still to be generated.
        elif aspect.keyword == REQUIRED:
            yield from self._required(value, aspect) if wanted else self._optional(value, aspect)
        elif aspect.keyword == "type":
            yield from self._restored_type(value)
        elif value.fact(aspect).entries and wanted is not None:
            yield from self._restored_constants(value.fact(aspect), aspect)
        else:
            yield from self._marker(value, aspect, wanted)

    def _optional(self, holder: Value, aspect: Aspect) -> Iterator[LineEdit]:
        if not (field := (child := holder.children.get(aspect.entry)) and child.field):
            return
        marker = holder.fact(aspect).location
        if marker != field.location:
            yield self._edited(
                marker, lambda text: text.replace("Required", "Optional").replace("required", "optional")
            )
        elif "omitempty" not in field.options:
            yield self._edited(field.location, lambda text: re.sub(_TAG, r'\1,omitempty"', text, count=1))

    def _required(self, holder: Value, aspect: Aspect) -> Iterator[LineEdit]:
        if not (field := (child := holder.children.get(aspect.entry)) and child.field):
            return
        if (marker := holder.fact(aspect).location) != field.location:
            yield self._edited(marker, lambda it: it.replace("Optional", "Required").replace("optional", "required"))
        if "omitempty" in field.options:
            yield self._edited(field.location, lambda text: text.replace(",omitempty", "", 1))

    def _marker(self, value: Value, aspect: Aspect, wanted: Any) -> Iterator[LineEdit]:
        name = MARKERS.get(aspect.keyword, "")
        if self._wish.names[-1:] == (ITEMS,) and not value.declarations:
            name = name.replace(VALIDATION, f"{VALIDATION}items:")
        text = "" if wanted is None else f"// +{name}{_argument(aspect, wanted)}"
        was = self._before(self._wish.names)
        if wanted is not None and was and self._old and is_same(aspect, (fact := was.fact(aspect)).value, wanted):
            text = _lines(self._old, fact.location).strip()
        elif wanted is not None and aspect.keyword in (RULES, LIST_KEYS):
            return
        stated = value.fact(aspect).location
        if _lines(self._new, stated).lstrip().startswith("//"):
            yield self._edited(stated, lambda line: line.replace(line.strip(), text) if text else "")
        elif text.startswith("//"):
            on_type = was and value.declarations and was.declarations and not _is_on_field(was, aspect)
            yield self._above(value.declarations[0].location if on_type else value.location, text)

    def _restored_constants(self, now: Fact, aspect: Aspect) -> Iterator[LineEdit]:
        """After one that stood in their file, and like them inside or outside a group."""
        was = self._before(self._wish.names)
        if not (was and self._old and (gone := was.fact(aspect).entries_beyond(now))):
            return
        lines = [_lines(self._old, it.location._replace(line=it.first_line)) for it in gone]
        beside = [it.location for it in now.entries if it.location.path == gone[0].location.path]
        if beside and len({text[:1].isspace() for text in (*lines, _lines(self._new, beside[-1]))}) == 1:
            yield self._edited(beside[-1], lambda text: text + "".join(dict.fromkeys(lines)))

    def _restored_field(self) -> Iterator[LineEdit]:
        """After the field that it followed."""
        *above, name = self._wish.names
        holder, old_holder = self._now(above), self._before(above)
        if not (holder and old_holder and self._old and name in old_holder.children):
            return
        field = old_holder.children[name].field
        renamed = (it for it in holder.children.values() if field and it.field and it.field.go_name == field.go_name)
        if field and (namesake := next(renamed, None)):
            yield from self._restored_tag(holder, namesake, name)
            return
        earlier = list(old_holder.children)[: list(old_holder.children).index(name)]
        kept = [holder.children[it].location for it in earlier if it in holder.children]
        after = kept[-1] if kept else holder.declarations[0].location if holder.declarations else None
        if field and after:
            lines = _lines(self._old, field.location._replace(line=field.first_line))
            yield self._edited(after, lambda text: text + text[len(text.rstrip("\r\n")) :] * bool(kept) + lines)

    def _restored_tag(self, holder: Value, renamed: Value, name: str) -> Iterator[LineEdit]:
        """Only its JSON name is new. A second field of its Go name would not compile."""
        new_name = renamed.field.json_name if renamed.field else ""
        if not any(aspect.keyword in (RULES, LIST_KEYS) and new_name in aspect.entry for aspect in holder.facts):
            yield self._edited(renamed.location, lambda text: text.replace(f'json:"{new_name}', f'json:"{name}', 1))

    def _restored_type(self, value: Value) -> Iterator[LineEdit]:
        was = self._before(self._wish.names)
        if was and was.field and value.field and self._old and was.written != value.written:
            old = _lines(self._old, was.location)
            if not value.written.package:  # Or its import may be left unused, which does not compile.
                yield self._edited(value.location, lambda _: old)

    def _above(self, location: Location, comment: str) -> LineEdit:
        (file,) = self._new.repository.files([location.path])
        return self._edited(location, lambda text: text[: -len(text.lstrip())] + comment + file.newline + text)

    def _edited(self, location: Location, change: Callable[[str], str]) -> LineEdit:
        (file,) = self._new.repository.files([location.path])
        return file.replace_lines(*location[1:], change(file.lines(*location[1:])))


def _is_on_field(value: Value, aspect: Aspect) -> bool:
    location = value.fact(aspect).location
    return not any(marker.location == location for own in value.declarations for marker in own.markers)


def _lines(packages: Packages, location: Location) -> str:
    return "".join(file.lines(*location[1:]) for file in packages.repository.files([location.path]))


def _argument(aspect: Aspect, value: Any) -> str:
    if value is True and aspect.keyword != "default":
        return ""
    if aspect.keyword == "enum" and isinstance(value, list):
        return "=" + ";".join(map(spelt, value))
    is_raw = aspect.keyword == "pattern" and str(value).isprintable() and "`" not in str(value)
    return f"=`{value}`" if is_raw else f"={spelt(value)}"
