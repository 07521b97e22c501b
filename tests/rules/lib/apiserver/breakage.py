"""Seeded changes to a valid CRD. Most make it invalid, and some only look as if they did."""

from copy import deepcopy

from rules.lib.openapi.schema import EMBEDDED, INT_OR_STRING, LIST_MAP_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, VALIDATIONS
from tests.rules.crd.samples import JUNK

_GONE = object()
_SERVICE = {"service": {"name": "a", "namespace": "b"}}
_KEYWORDS = {
    "type": [_GONE, "object", "array", "string", "int", "null", ["string", "null"]],
    "items": [_GONE, {}, {"type": "string"}, [{"type": "string"}]],
    "properties": [_GONE, {"a": {}}, {"a": None}, {"a": "string"}, {"metadata": {"type": "object", "required": ["x"]}}],
    "additionalProperties": [True, False, {}, {"type": "string"}, "yes"],
    "required": [_GONE, True, ["nothing"]],
    "default": JUNK,
    "nullable": [True, "true"],
    "uniqueItems": [True, False],
    "exclusiveMinimum": [True, 0],
    "maxLength": ["5", 1.5, 0],
    "pattern": [
        "(?=a)",
        "(?!a)b",
        "(?<=a)b",
        r"(a)\1",
        "a{1001}",
        "a{1000}",
        "(a",
        "a)",
        "[a",
        "a**",
        "*",
        "[z-a]",
        r"\Z",
        r"[\w-.]",
        r"\u0041",
        "(?<n>a)",
        "a\\",
    ],
    "oneOf": [
        [{"type": "string"}],
        [{"required": ["a"]}],
        [{"description": "a"}],
        [{"properties": {"a": {"minimum": 1}}}],
    ],
    "anyOf": [[{"type": "integer"}, {"type": "string"}], [{"type": "string"}, {"type": "integer"}], [{"default": 1}]],
    "allOf": [[{"anyOf": [{"type": "integer"}, {"type": "string"}]}], [{"nullable": True}], [{"items": {}}]],
    "not": [{"properties": {"metadata": {}}}, {"additionalProperties": True}, {}],
    "$ref": ["#/definitions/a"],
    "$schema": ["http://json-schema.org/draft-04/schema#"],
    "patternProperties": [{"a": {"type": "string"}}, {}],
    "definitions": [{"a": {"type": "string"}}],
    "const": [1],
    "maxlength": [1],
    "description": ["Text.", 1],
    "example": ["a"],
    PRESERVE: [True, False],
    EMBEDDED: [True],
    INT_OR_STRING: [True],
    LIST_TYPE: [_GONE, "set", "map", "atomic", "list"],
    LIST_MAP_KEYS: [_GONE, ["size"], ["name", "name"], ["name"]],
    MAP_TYPE: ["atomic", "granular", "map"],
}
_RULES = [
    *(
        {"rule": rule}
        for rule in ("self == oldSelf", "self ==", "size(self) > 0 &&& true", "", "1", "this == 1", "true")
    ),
    *({"rule": rule} for rule in ("has(self)", "true\n&& true")),
    {"rule": "true", "optionalOldSelf": True},
    {"rule": "true", "reason": "Because"},
    {"rule": "true", "fieldPath": ".size"},
    {"rule": "true", "message": "a\nb"},
    {"rule": "true", "messageExpression": "1"},
    {"rule": "true", "messages": "a"},
]
_RULES_BY_TYPE = {
    "object": ["has(self.nothing)", "has(self.metadata.labels)", "self.?nothing.hasValue()"],
    "string": ["self == 1", "self.matches('^[a-z]+$')", "self.size > 1", "self && true"],
    "integer": ["self == 'a'", "self == 1.0", "self < 1.5", "-self < 1", "self + 1"],
    "number": ["self == 1", "-self < 1", "self + 1 > 2.0"],
    "array": ["self.all(a, self.exists_one(b, a == b))", "self.all(a, self.all(b, self.all(c, true)))"],
}
_VERSION = ("versions", 0)
_SPEC_FIELDS = {
    ("group",): ["example", "Example.com", "a.k8s.io", "a.x-k8s.io", _GONE],
    ("scope",): ["Cluster", "namespaced", _GONE],
    ("names", "plural"): ["gadgets", "Widgets", _GONE],
    ("names", "kind"): ["My_Widget", _GONE],
    ("names", "singular"): ["Widget", "widget"],
    ("names", "listKind"): ["Widget", "Widgets"],
    ("names", "shortNames"): [["w"], ["W"], "w"],
    ("preserveUnknownFields",): [True, False],
    ("validation",): [{}],
    ("versions",): [[]],
    ("conversion",): [
        *({"strategy": strategy} for strategy in ("None", "Webhook", "webhook")),
        {"strategy": "Webhook", "webhook": {"clientConfig": _SERVICE}},
        {"strategy": "Webhook", "webhook": {"clientConfig": {}, "conversionReviewVersions": ["v2"]}},
        {"strategy": "None", "webhook": {"conversionReviewVersions": ["v1"]}},
    ],
    (*_VERSION, "name"): ["V1", "1", "v1.0", _GONE],
    (*_VERSION, "storage"): [False, "true", _GONE],
    (*_VERSION, "served"): [False, _GONE],
    (*_VERSION, "schema"): [_GONE, {}, {"openAPIV3Schema": {}}],
    (*_VERSION, "deprecationWarning"): ["Use v2."],
    (*_VERSION, "selectableFields"): [[{"jsonPath": path}] for path in (".spec", ".spec.size", ".nothing")],
    (*_VERSION, "subresources"): [
        {"status": {}},
        {"scale": {}},
        {"scale": {"specReplicasPath": ".spec.a", "statusReplicasPath": ".status.a"}},
        {"scale": {"specReplicasPath": ".status.a", "statusReplicasPath": "a", "labelSelectorPath": ".a"}},
    ],
    (*_VERSION, "additionalPrinterColumns"): [
        [{"name": "A", "type": "string", "jsonPath": ".spec.a"}],
        [{"name": "A", "type": "array", "format": "name", "jsonPath": "spec.a"}],
        [{"JSONPath": ".spec.a"}],
    ],
}


def tampered(rng, crd):
    crd = deepcopy(crd)
    versions = crd["spec"]["versions"]
    if rng.random() < 0.25:
        versions.append(
            deepcopy(versions[0]) | {"name": rng.choice(["v2"] * 9 + ["v1"]), "storage": rng.random() < 0.1}
        )
    if rng.random() < 0.2:
        versions[0]["subresources"] = {"status": {}}
    schema = rng.choice(list(_nodes(versions[0]["schema"]["openAPIV3Schema"])))
    choice = rng.random()
    if choice < 0.5:
        keyword = rng.choice(list(_KEYWORDS))
        _put(schema, (keyword,), rng.choice(_KEYWORDS[keyword]))
    elif choice < 0.75:
        typed = [{"rule": rule} for rule in _RULES_BY_TYPE.get(schema.get("type"), [])]
        schema[VALIDATIONS] = [rng.choice(_RULES + typed * 4)]
    elif choice < 0.95:
        field = rng.choice(list(_SPEC_FIELDS))
        _put(crd["spec"], field, rng.choice(_SPEC_FIELDS[field]))
    return crd


def _nodes(schema):
    yield schema
    for below in (*schema.get("properties", {}).values(), schema.get("items"), schema.get("additionalProperties")):
        if isinstance(below, dict):
            yield from _nodes(below)


def _put(container, field, value):
    for step in field[:-1]:
        container = container[step]
    if value is _GONE:
        container.pop(field[-1], None)
    else:
        container[field[-1]] = deepcopy(value)
