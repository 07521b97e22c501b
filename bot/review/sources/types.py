"""From a place in a CRD to the Go field or marker that it is generated from."""

from collections.abc import Iterator, Sequence
from functools import partial

from bot.review.occurrence import Occurrence, Source
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import Definition, Version, definition_of
from rules.lib.go.facts import REQUIRED, Aspect, in_schema, is_same
from rules.lib.go.kinds import COLUMNS, Place, facts_of_kind, follow, generator_version, in_definition, root_of
from rules.lib.go.packages import Packages
from rules.lib.go.rewrite import patch_for_crd
from rules.lib.go.values import Value
from rules.lib.kube.resource import Resource
from rules.lib.yaml.edits import Edit
from rules.lib.yaml.fields import FieldPath, string_at
from rules.lib.yaml.text import Location, Patch


def _packages(snapshot: Snapshot) -> Packages:
    return Packages(snapshot.repository)


def source_in_types(after: Snapshot, occurrence: Occurrence, crd: Resource) -> Source | None:
    definition, field = definition_of(crd), occurrence.finding.field
    if definition is None:
        return None
    is_gone = occurrence.finding.side == "base"
    own, other = (after.before, after) if is_gone else (after, after.before)
    for version in _versions_concerned(definition, field) if own else ():
        root, other_root = (it and root_of(it.shared(_packages), definition, version.name) for it in (own, other))
        if not (own and root):
            continue
        inner = field[len(version.schema_field) :]
        is_in_schema = field[: len(version.schema_field)] == version.schema_field
        place = follow(root, version.schema, inner if is_in_schema else ())
        lines = list(_in_schema(place, definition) if is_in_schema else _in_kind(root, definition, version, field))
        if not lines:
            continue
        new_root = other_root if is_gone else root
        trail = follow(new_root, version.schema, inner if is_in_schema else ()).trail if new_root else []
        # A field that changes its type brings all that is in the new one, whose own lines may be old.
        outer = (value.location for value in reversed(place.trail))
        written = (it for it in (*lines, *outer) if it.path in after.touched and _is_only_in(own, other, it))
        location = next(written, lines[0])
        covering = [*([] if is_gone else lines), *_lines_of(trail)]
        source = Source(
            location, location.path in after.touched, covering, partial(_patch, after), _command(occurrence)
        )
        if other_root and not is_gone and place.aspect == Aspect("enum") and location == lines[0]:
            was = follow(other_root, version.schema, inner).trail[-1].fact(place.aspect)
            if gone := was.entries_beyond(place.trail[-1].fact(place.aspect)):
                return source._replace(location=gone[0].location, is_touched=True, is_deleted=True)
        return source
    return None


def _command(occurrence: Occurrence) -> str:
    return "make manifests bundle" if occurrence.unit and occurrence.unit.kind == "bundle" else "make manifests"


def _patch(after: Snapshot, crd: Resource, edits: Sequence[Edit]) -> Patch:
    old, definition = after.before.shared(_packages) if after.before else None, definition_of(crd)
    return patch_for_crd(after.shared(_packages), old, definition, edits) if definition else ()


def _versions_concerned(definition: Definition, field: FieldPath) -> list[Version]:
    own = [it for it in definition.versions if it.field == field[: len(it.field)]]
    return own or sorted(definition.versions, key=lambda version: not version.storage)


def _in_schema(place: Place, definition: Definition) -> Iterator[Location]:
    """Nothing where the Go says otherwise: then the CRD was edited by hand, or has it from another project's type."""
    value, aspect = place.trail[-1], place.aspect
    if aspect and is_same(aspect, (fact := value.fact(aspect)).value, in_schema(place.schema, aspect)):
        is_presence = aspect.keyword == REQUIRED and aspect.entry in value.children
        lines = [fact.location, value.children[aspect.entry].location] if is_presence else [fact.location]
        # Before 0.16, `omitempty` overruled a marker that asks for the field.
        yield from reversed(lines) if () < generator_version(definition) < (0, 16) else lines
    elif not place.rest or (aspect == Aspect("type") and not value.is_known):
        yield value.location


def _in_kind(root: Value, definition: Definition, version: Version, field: FieldPath) -> Iterator[Location]:
    facts = facts_of_kind(root.declarations[0])
    rest = field[len(version.field) :] if field[: len(version.field)] == version.field else field[1:]
    wanted = [Aspect(*map(str, steps[:2])) for steps in (rest, rest[1:], rest[1:2]) if steps]
    if rest in (("subresources",), ("names", "shortNames")):
        wanted += [aspect for aspect in facts if aspect.keyword == rest[-1]]
    if rest[:1] == (COLUMNS,) and len(rest) > 1:
        wanted.append(Aspect(COLUMNS, string_at(definition.resource.data, *version.field, *rest[:2], "name")))
    for aspect in wanted:
        if aspect in facts and facts[aspect].value == in_definition(definition, version, aspect):
            yield facts[aspect].location
    if rest == ("scope",) and definition.namespaced and Aspect("scope") not in facts:
        arguments = ((it, it.arguments("kubebuilder:resource") or {}) for it in root.declarations[0].markers)
        yield from (marker.location for marker, given in arguments if "scope" in given)
        yield root.location


def _lines_of(trail: list[Value]) -> Iterator[Location]:
    for value in trail:
        yield value.location
        yield from (declaration.location for declaration in value.declarations[:1])


def _is_only_in(own: Snapshot, other: Snapshot | None, location: Location) -> bool:
    """Whether the file has a line like this more often than on the other side. gofmt realigns its neighbours."""
    files = own.repository.files([location.path])
    words = files[0].lines(location.line).split() if files else []
    mine, theirs = (
        sum(line.split() == words for file in side for line in file.text.split("\n"))
        for side in (files, other.repository.files([location.path]) if other else [])
    )
    return mine > theirs
