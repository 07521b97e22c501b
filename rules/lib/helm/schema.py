"""Holds values to `values.schema.json` as Helm does, but follows no reference out of the file."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from rules.lib.helm.chart import Chart, Member, members_of
from rules.lib.helm.values import Given, defaults_of, laid_over
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import FieldPath, dig, mapping_at

_MOST_VIOLATIONS = 50
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
# Under these, a part that admits more can make the whole admit less.
_NEGATING = ("not", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems")
_NAMING = ("properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas")
_DATA = ("const", "enum", "default", "examples")


class Violation(NamedTuple):
    member: Member
    field: FieldPath  # In the values of the outermost chart. For a key that is missing or not allowed, with that key.
    keyword: str
    message: str


def violations(chart: Chart, given: Sequence[Given]) -> list[Violation]:
    members = members_of(chart)
    if not any(member.chart and member.chart.schema for member in members):
        return []
    values = defaults_of(members)
    for each in given:
        values = laid_over(values, each.merged)
    off = [member.scope for member in members if not _is_on(member, values)]
    found: list[Violation] = []
    for member in members:
        if member.chart and member.chart.schema and not any(member.scope[: len(scope)] == scope for scope in off):
            own = mapping_at(values, *member.scope)
            found += _violations(member, member.chart.schema, own)
    # Helm adds the dependencies' own values, and `global`, in ways that differ between its releases.
    scopes = {member.scope for member in members}
    unseen = [member.scope for member in members if member.scope and (member.chart is None or member.scope in off)]
    imported = [target for member in members for _, target in member.imports]
    return [
        each
        for each in found
        if each.field not in scopes - {each.member.scope}
        if not (each.keyword == "required" and ("global" in each.field or _is_below(each.field, [*unseen, *imported])))
    ]


def _is_below(field: FieldPath, scopes: Sequence[FieldPath]) -> bool:
    return any(field[: len(scope)] == scope for scope in scopes)


def _is_on(member: Member, values: Any) -> bool:
    settings = [(path[0] == "tags", dig(values, *path)) for path in member.switches]
    conditions = [value for is_tag, value in settings if not is_tag and isinstance(value, bool)]
    tags = [value for is_tag, value in settings if is_tag and isinstance(value, bool)]
    return conditions[0] if conditions else any(tags) or not tags


def _violations(member: Member, file: SourceFile, values: Any) -> Iterator[Violation]:
    import jsonschema_rs

    try:
        written = json.loads(file.text)
        draft = str(dig(written, "$schema"))
        drafts = {
            "draft-04": jsonschema_rs.Draft4Validator,
            "2019-09": jsonschema_rs.Draft201909Validator,
            "2020-12": jsonschema_rs.Draft202012Validator,
        }
        validator = next((kind for name, kind in drafts.items() if name in draft), jsonschema_rs.Draft7Validator)(
            _self_contained(written, _refers_out(written)),
            validate_formats=False,
            offline=True,
            pattern_options=jsonschema_rs.RegexOptions(),
        )
        errors = list(islice(validator.iter_errors(json.loads(json.dumps(values, default=str))), _MOST_VIOLATIONS))
    except (ValueError, RecursionError, jsonschema_rs.ReferencingError):
        return  # A schema that only Helm can read decides nothing here.
    for error in errors:
        field, keyword = (*member.scope, *error.instance_path), str(error.schema_path[-1] if error.schema_path else "")
        # Whether a null among the defaults is kept differs between Helm's releases.
        if error.instance is not None:
            keys = getattr(error.kind, "unexpected", None) if isinstance(error.instance, dict) else None
            keys = [error.kind.property] if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required) else keys
            kept = [key for key in keys or () if keyword == "required" or error.instance[key] is not None]  # type: ignore
            fields = [(*field, key) for key in kept] if keys else [field]
            yield from (Violation(member, each, keyword, error.message) for each in fields)


def _is_outward(key: str, value: Any) -> bool:
    return key in _REFERENCES and isinstance(value, str) and not value.startswith("#")


def _refers_out(node: Any) -> bool:
    if isinstance(node, dict):
        return any(_is_outward(key, value) or _refers_out(value) for key, value in node.items())
    return isinstance(node, list) and any(map(_refers_out, node))


def _self_contained(node: Any, is_partial: bool) -> Any:
    """What lies in another file admits anything."""
    if not isinstance(node, dict):
        return [_self_contained(item, is_partial) for item in node] if isinstance(node, list) else node
    kept = {}
    for key, value in node.items():
        if _is_outward(key, value) or key in ("$schema", "$id", "id") or (is_partial and key in _NEGATING):
            continue
        if key in _NAMING and isinstance(value, dict):
            kept[key] = {name: _self_contained(each, is_partial) for name, each in value.items()}
        else:
            name = "anyOf" if is_partial and key == "oneOf" else key
            kept[name] = value if key in _DATA else _self_contained(value, is_partial)
    return kept
