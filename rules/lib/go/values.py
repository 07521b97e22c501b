"""The schema that controller-gen writes for a Go type, one level at a time, with the line behind each part."""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from rules.lib.go.facts import REQUIRED, UNKNOWN, VALIDATION, Aspect, Fact, stated_by, stated_of_a_type
from rules.lib.go.markers import Marker
from rules.lib.go.packages import Packages
from rules.lib.go.syntax import Declaration, Field, GoFile, Type
from rules.lib.yaml.text import Location

ITEMS, VALUES = "[]", "*"  # The names of a list's and a map's members, beside those of fields.

_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in ("", 8, 16, 32, 64)]
BUILT_IN = {"string": "string", "bool": "boolean", "float32": "number", "float64": "number"} | dict.fromkeys(
    _INTEGERS, "integer"
)
_FOR_ITEMS = f"{VALIDATION}items:"
# In their order of precedence.
_PRESENCE = {
    f"{VALIDATION}Optional": False,
    f"{VALIDATION}Required": True,
    "optional": False,
    "k8s:optional": False,
    "required": True,
    "k8s:required": True,
}
_MOST_TYPES_IN_ONE = 200  # Through names and inlining.


class Value:
    """One place in a resource."""

    def __init__(
        self,
        packages: Packages,
        file: GoFile,
        written: Type,
        location: Location,
        markers: Sequence[Marker] = (),
        field: Field | None = None,
    ) -> None:
        self.file, self.written, self.location, self.field = file, written, location, field
        self._packages = packages
        self._markers = list(markers)
        self.declarations: list[Declaration] = []  # Of its type, and of those that this names or inlines.
        self.is_known = True  # False where some of that is another project's, or has no schema by these rules.
        self._fields: list[tuple[GoFile, Field]] = []
        is_schemaless = any(marker.name == f"{VALIDATION}Schemaless" for marker in markers)
        self._base_file, self._base = (file, Type("other")) if is_schemaless else self._follow(file, written)
        self.is_known &= not is_schemaless

    def _follow(self, file: GoFile, written: Type) -> tuple[GoFile, Type]:
        while written.form == "named" and (written.package or written.name not in BUILT_IN):
            found = self._packages.declaration_of(written, file)
            if not found or len(self.declarations) > _MOST_TYPES_IN_ONE:
                written = Type("other")
                break
            file, declaration = found
            self.declarations.append(declaration)
            self._markers += declaration.markers
            package = self._packages.of(file)
            if declaration.name in package.marshalled or package.is_broken:
                written = Type("other")
                break
            written = declaration.type
            for field in declaration.fields:
                if field.json_name:
                    self._fields.append((file, field))
                elif field.type.name != "TypeMeta":
                    self._markers += field.markers
                    self._follow(file, field.type)
        self.is_known &= written.form != "other"
        return file, written

    @cached_property
    def children(self) -> dict[str, "Value"]:
        element = self._base.element
        if element and element.name != "byte":
            name = ITEMS if self._base.form == "slice" else VALUES
            for_items = [
                marker._replace(text=VALIDATION + marker.text.removeprefix(_FOR_ITEMS))
                for marker in self._markers
                if marker.text.startswith(_FOR_ITEMS)
            ]
            location = self.declarations[-1].location if self.declarations else self.location
            return {name: Value(self._packages, self._base_file, element, location, for_items)}
        return {
            field.json_name: Value(self._packages, file, field.type, field.location, field.markers, field)
            for file, field in self._fields
        }

    @cached_property
    def facts(self) -> dict[Aspect, Fact]:
        facts: dict[Aspect, Fact] = {}
        for aspect, fact in (*stated_by(self._markers), *self._stated_of_types()):
            # Versions of controller-gen differ on what a field and its type both say.
            is_twice = aspect in facts and not aspect.entry and facts[aspect].value != fact.value
            facts[aspect] = facts[aspect]._replace(value=UNKNOWN) if is_twice else facts.get(aspect, fact)
        return dict(self._implied()) | facts | dict(self._required())

    @property
    def has_unread_markers(self) -> bool:
        """Each release of controller-gen follows more of Kubernetes' own, such as `+k8s:immutable`."""
        return any(marker.text.startswith("k8s:") for marker in self._markers)

    def fact(self, aspect: Aspect) -> Fact:
        """What nothing states is left out of the schema, unless something that is not read here puts it in."""
        is_sure = self.is_known and not self.has_unread_markers
        is_modelled = not aspect.entry and aspect.keyword not in ("format", "default")
        return self.facts.get(aspect) or Fact(None, self.location, is_sure and is_modelled)

    def _stated_of_types(self) -> Iterator[tuple[Aspect, Fact]]:
        for declaration in self.declarations:
            package = self._packages.at(posixpath.dirname(declaration.location.path))
            for marker in declaration.markers:
                yield from stated_of_a_type(marker, partial(package.constants_of, declaration.name))

    def _implied(self) -> Iterator[tuple[Aspect, Fact]]:
        base = self._base
        location = self.declarations[-1].location if self.declarations and base.form == "named" else self.location
        if base.form == "slice" and base.element and base.element.name == "byte":
            yield Aspect("type"), Fact("string", location)
            yield Aspect("format"), Fact("byte", location)
        elif kind := {"slice": "array", "map": "object", "struct": "object"}.get(base.form) or BUILT_IN.get(base.name):
            yield Aspect("type"), Fact(kind, location, self.is_known)
        if base.name in ("int32", "int64"):
            yield Aspect("format"), Fact(base.name, location, is_sure=False)

    def _required(self) -> Iterator[tuple[Aspect, Fact]]:
        for file, field in self._fields:
            marked = [marker for name in _PRESENCE for marker in field.markers if marker.name == name]
            is_omitted = not {"omitempty", "omitzero"}.isdisjoint(field.options)
            by_default = not (is_omitted or self._packages.of(file).is_optional_by_default)
            if not marked:
                is_sure = "omitempty" in field.options or not is_omitted
                fact = Fact(by_default or None, field.location, is_sure)
            else:
                # Before 0.16, `Required` did not overrule `omitempty`.
                verdicts = {_PRESENCE[marker.name] for marker in marked}
                since = (
                    (0, 20)
                    if marked[0].name.startswith("k8s:")
                    else ()
                    if verdicts != {True} or by_default
                    else (0, 16)
                )
                fact = Fact(_PRESENCE[marked[0].name] or None, marked[0].location, len(verdicts) == 1, since)
            yield Aspect(REQUIRED, field.json_name), fact


def value_of(packages: Packages, file: GoFile, declaration: Declaration) -> Value:
    return Value(packages, file, Type("named", declaration.name), declaration.location)
