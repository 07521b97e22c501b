"""What a marker says of a schema, and what a schema says of the same thing."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from rules.lib.go.layout import ENUM_MARKER
from rules.lib.go.markers import Marker, guessed, items, string, strings
from rules.lib.go.syntax import Constant
from rules.lib.yaml.fields import list_at, mappings_at, string_at
from rules.lib.yaml.text import Location

VALIDATION = "kubebuilder:validation:"
RULES = "x-kubernetes-validations"
LIST_KEYS = "x-kubernetes-list-map-keys"
REQUIRED = "required"
UNKNOWN: Any = type("Unknown", (), {"__eq__": lambda *_: False, "__hash__": None})()  # Equal to nothing.

_NUMBERS = ("minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems")
_FLAGS = ("exclusiveMinimum", "exclusiveMaximum", "uniqueItems")
_TEXTS = ("pattern", "format", "type")
# The usual marker for each keyword.
MARKERS = {
    **{
        keyword: f"{VALIDATION}{keyword[0].upper()}{keyword[1:]}"
        for keyword in (*_NUMBERS, "minProperties", "maxProperties", *_FLAGS, *_TEXTS, "enum")
    },
    "default": "kubebuilder:default",
    "nullable": "nullable",
    "x-kubernetes-list-type": "listType",
    "x-kubernetes-map-type": "mapType",
    "x-kubernetes-preserve-unknown-fields": "kubebuilder:pruning:PreserveUnknownFields",
    "x-kubernetes-embedded-resource": f"{VALIDATION}EmbeddedResource",
    "x-kubernetes-int-or-string": f"{VALIDATION}XIntOrString",
}
_KEYWORDS = {marker: keyword for keyword, marker in MARKERS.items()} | {
    "default": "default",
    "structType": "x-kubernetes-map-type",
    "k8s:listType": "x-kubernetes-list-type",
    f"{VALIDATION}XPreserveUnknownFields": "x-kubernetes-preserve-unknown-fields",
    f"{VALIDATION}XEmbeddedResource": "x-kubernetes-embedded-resource",
}
# How many of the fields may be set, and the first release of controller-gen to know that.
_ONE_OF = {
    f"{VALIDATION}ExactlyOneOf": ("== 1", (0, 19)),
    f"{VALIDATION}AtMostOneOf": ("<= 1", (0, 19)),
    f"{VALIDATION}AtLeastOneOf": (">= 1", (0, 20)),
}
_COUNTED_IN_A_LIST = r"\[((?:has\(self\.[^(),]++\),?)++)\]\.filter\(x,x==true\)\.size\(\) ([<>=]= 1)"
GeneratorVersion = tuple[int, ...]


class Aspect(NamedTuple):
    """One thing that can be said of a value: a keyword, or one entry of a keyword's list."""

    keyword: str
    entry: str = ""


class Fact(NamedTuple):
    value: Any  # None where the schema leaves it out.
    location: Location
    is_sure: bool = True  # Every version of controller-gen agrees, and the spelling leaves no doubt.
    since: GeneratorVersion = ()  # Or else every version from this one on. Earlier ones pass over the marker.
    entries: Sequence[Constant] = ()  # Where the values of an enum are written, if not in its marker.

    def is_sure_for(self, generator: GeneratorVersion) -> bool:
        return self.is_sure and generator >= self.since

    def entries_beyond(self, other: "Fact") -> list[Constant]:
        """Where both take their values from constants."""
        return [it for it in self.entries if other.entries and all(it.value != own.value for own in other.entries)]


def stated_by(markers: Iterable[Marker]) -> Iterator[tuple[Aspect, Fact]]:
    for marker in markers:
        if arguments := marker.arguments(f"{VALIDATION}XValidation"):
            yield rule_aspect(string(arguments.get("rule", ""))), Fact(True, marker.location)
        elif marker.name in ("listMapKey", "k8s:listMapKey"):
            yield Aspect(LIST_KEYS, string(marker.value)), Fact(True, marker.location, marker.name == "listMapKey")
        elif keyword := _KEYWORDS.get(marker.name):
            value = _value(keyword, marker.value)
            is_sure = MARKERS[keyword] == marker.name and not (keyword == "default" and isinstance(value, dict | list))
            yield Aspect(keyword), Fact(value, marker.location, is_sure)


def stated_of_a_type(marker: Marker, constants: Callable[[], list[Constant]]) -> Iterator[tuple[Aspect, Fact]]:
    """The markers that no field can have."""
    if marker.name in _ONE_OF and marker.value:
        count, since = _ONE_OF[marker.name]
        yield Aspect(RULES, _one_of(strings(marker.value), count)), Fact(True, marker.location, since=since)
    elif f"+{marker.text}" == ENUM_MARKER and (entries := constants()):
        yield Aspect("enum"), Fact([it.value for it in entries], marker.location, since=(0, 21), entries=entries)


def rule_aspect(rule: str) -> Aspect:
    """Up to 0.21, controller-gen spelt the rule of a `OneOf` marker otherwise."""
    if counted := re.fullmatch(_COUNTED_IN_A_LIST, rule):
        rule = _one_of(re.findall(r"self\.([^)]+)", counted[1]), counted[2])
    return Aspect(RULES, rule)


def _one_of(fields: list[str], count: str) -> str:
    if count == ">= 1":
        return "||".join(f"has(self.{field})" for field in fields)
    return "+".join(f"(has(self.{field})?1:0)" for field in fields) + f" {count}"


def in_schema(schema: dict[str, Any], aspect: Aspect) -> Any:
    """The value as a `Fact` holds it."""
    keyword, entry = aspect
    if any(keyword in part for _, part in mappings_at(schema, "allOf")):
        return UNKNOWN
    if keyword == RULES:
        return any(rule_aspect(string_at(rule, "rule")) == aspect for rule in list_at(schema, RULES)) or None
    if keyword in (LIST_KEYS, REQUIRED):
        return entry in list_at(schema, keyword) or None
    value = schema.get(keyword)
    return None if value is False and keyword != "default" else value


def aspects_in(schema: dict[str, Any]) -> Iterator[Aspect]:
    yield from (Aspect(keyword) for keyword in MARKERS if keyword in schema)
    yield from (rule_aspect(string_at(rule, "rule")) for rule in list_at(schema, RULES))
    yield from (Aspect(keyword, str(it)) for keyword in (LIST_KEYS, REQUIRED) for it in list_at(schema, keyword))


def is_same(aspect: Aspect, one: Any, other: Any) -> bool:
    if aspect.keyword == "enum" and isinstance(one, list) and isinstance(other, list):
        return set(map(str, one)) == set(map(str, other))
    if aspect.keyword == "default" and one in ({}, []) and other in ({}, []):
        return True
    return one is not UNKNOWN and bool(one == other)


def _value(keyword: str, text: str) -> Any:
    if keyword == "enum":
        return [guessed(item) for item in items(text)]
    if keyword == "default":
        return UNKNOWN if text.startswith("ref(") else guessed(text)
    if keyword in _TEXTS:
        return string(text) or None
    value = guessed(text) if text else True
    return None if value is False else value
