"""Changes to the fields of an object: which are required, and what they default to."""

import re
from collections.abc import Iterator
from typing import Any

from rules.lib.apiserver.admission import admit
from rules.lib.crd_diff.difference import Difference, Pair, shown
from rules.lib.openapi.schema import ABSENT, EMBEDDED, META_FIELDS
from rules.lib.solver.assignment import Assignment
from rules.lib.solver.conditions import frozen
from rules.lib.solver.shape import Shape
from rules.lib.solver.views import Ref
from rules.lib.yaml.edits import Remove, Set

_IMAGE = r"([a-z0-9][\w.:-]*(?:/[\w.-]+)+):[\w.-]+(?:@sha256:\w+)?"


def changes(pair: Pair) -> Iterator[Difference]:
    was_required, is_required = set(pair.old.required), set(pair.new.required)
    for name in dict.fromkeys(pair.new.required):
        if pair.new.default_of(name) is ABSENT:
            if pair.old.default_of(name) is not ABSENT:
                yield _required_without_default(pair, name)
            elif name not in was_required:
                yield _required(pair, name)
    for name in pair.old.properties:
        was, now = pair.old.default_of(name), pair.new.default_of(name)
        if was is not now and (after := pair.new.child(name)) and (before := pair.old.child(name)):
            is_refused_instead = now is ABSENT and name in is_required
            was_always_written = was is ABSENT and name in was_required
            is_retyped = not set(before.kinds) <= {*after.kinds, "null"}
            if is_refused_instead or was_always_written or is_retyped:
                continue
            if ABSENT in (was, now) or frozen(was) != frozen(now):
                change = _default_changed(pair, name, before, after)
                yield from _refusals(pair, name, change)
                if not _is_same_default(before, was, now):
                    yield change
    for name in pair.new.properties:
        if name not in pair.old.properties and (now := pair.new.default_of(name)) is not ABSENT:
            change = _left_out(pair, name, "default-changed", f"is new and defaults to {shown(now)}")._replace(
                field=(*pair.new.field, "properties", name, "default"), advice="Let the controller fill it in."
            )
            yield from _refusals(pair, name, change)


def member_defaults(pair: Pair) -> Iterator[Difference]:
    """The default of a list's items or a map's values stands in for a null."""
    old, new = pair.old, pair.new
    if not (isinstance(pair.at[-1], int) and old.field and new.field) or "null" in (*old.kinds, *new.kinds):
        return
    was, now, is_item = old.default, new.default, pair.label.endswith("[]")
    if (was is ABSENT and is_item) or not set(old.kinds) <= set(new.kinds) or _is_same_default(old, was, now):
        return
    fate = "is stored as another value" if now is not ABSENT else "is refused" if is_item else "is dropped"
    field = (*(old if now is ABSENT else new).field, "default")
    yield pair.change("default-changed", "", lambda assignment, ref: True, field, _default_words(was, now))._replace(
        consequence=f"a null in its place {'is no longer dropped' if was is ABSENT else fate}",
        advice="Let the controller fill it in." if was is ABSENT else "Keep the old default in this version.",
        effect="words",
        side="base" if now is ABSENT else "head",
        severity="error" if now is ABSENT and is_item else None,
        marker="+kubebuilder:default",
    )


def _refusals(pair: Pair, name: str, change: Difference) -> Iterator[Difference]:
    from rules.lib.crd_diff.default_conflicts import refusals  # Few changes touch a default.

    was, field = pair.old.default_of(name), (*pair.new.field, "properties", name, "default")
    edits = [Remove(field) if was is ABSENT else Set(field, was)] if name in pair.new.properties else []
    return refusals(pair, name, change._replace(edits=edits))


def _is_same_default(old: Shape, was: Any, now: Any) -> bool:
    """As the old schema stores them: a default may grow by a new field, or spell out an inner default."""
    if was is ABSENT or now is ABSENT:
        return was is now
    return len({frozen(admit(old.schema, default, prunes=old.prunes, cel=False).stored) for default in (was, now)}) == 1


def _required(pair: Pair, name: str) -> Difference:
    def lacks(assignment: Assignment, ref: Ref) -> bool:
        return assignment.kind(ref.path) == "object" and not assignment.has(ref.path, name)

    written = pair.new.schema["required"]
    field = (*pair.new.field, "required", written.index(name))
    change = pair.change("required-added", "", lacks, field, "is now required")._replace(
        label=pair.label_of(name), consequence="resources that leave it out are refused"
    )
    if name in META_FIELDS and pair.new.schema.get(EMBEDDED):
        return change._replace(
            label=pair.label,
            field=(*pair.new.field, EMBEDDED),
            what="is now an embedded resource",
            consequence="values without an `apiVersion` and a `kind` are refused",
            group=pair.declarations,
            marker="+kubebuilder:validation:EmbeddedResource",
        )
    return change._replace(
        advice="Leave it optional, or give it a default.",
        edits=[Remove(field if len(written) > 1 else field[:-1])],
        marker="+kubebuilder:validation:Required",
        source_line="// +kubebuilder:validation:Optional",
    )


def _required_without_default(pair: Pair, name: str) -> Difference:
    field = (*pair.new.field, "properties", name)
    return _left_out(pair, name, "required-added", "is required and has lost its default")._replace(
        field=field,
        consequence="resources that leave it out are refused",
        advice="Keep the default.",
        edits=[Set((*field, "default"), pair.old.default_of(name))] if name in pair.new.properties else (),
    )


def _default_words(was: Any, now: Any) -> str:
    if now is ABSENT:
        return f"no longer defaults to {shown(was)}"
    if was is not ABSENT and shown(was) == shown(now):
        if isinstance(was, str) == isinstance(now, str):
            return "has another default"  # Both are too long to show the difference.
        return f"now defaults to {shown(now)} as {'a string' if isinstance(now, str) else 'a value, not a string'}"
    return f"now defaults to {shown(now)}" + ("" if was is ABSENT else f" instead of {shown(was)}")


def _default_changed(pair: Pair, name: str, before: Shape, after: Shape) -> Difference:
    was, now = pair.old.default_of(name), pair.new.default_of(name)
    if now is ABSENT:
        consequence = "resources that leave it out are stored without it"
    else:
        consequence = "the same manifest makes another object, and stored objects that lack the field change on read"
    is_slight = _only_spells_out_zero(was, now) or _is_next_image(was, now) or _follows_removal(was, now, before, after)
    return _left_out(pair, name, "default-changed", _default_words(was, now))._replace(
        field=(*(before if now is ABSENT else after).field, "default"),
        side="base" if now is ABSENT else "head",
        consequence=consequence,
        advice="Let the controller fill it in." if was is ABSENT else "Keep the old default in this version.",
        effect="defaulted",
        severity="notice" if is_slight else None,
    )


def _only_spells_out_zero(was: Any, now: Any) -> bool:
    """Controllers read what is absent as the empty string, or as false."""
    return any(one is ABSENT and (other == "" or other is False) for one, other in ((was, now), (now, was)))


def _is_next_image(was: Any, now: Any) -> bool:
    """Each release moves the tag of a default image."""
    names = [re.fullmatch(_IMAGE, it) if isinstance(it, str) else None for it in (was, now)]
    return all(names) and len({it[1] for it in names if it}) == 1


def _follows_removal(was: Any, now: Any, before: Shape, after: Shape) -> bool:
    """A default cannot keep a field that goes, and that field's finding tells the loss."""
    if not isinstance(was, dict):
        return False
    kept = {key: value for key, value in was.items() if key in after.properties or key not in before.properties}
    return len(kept) < len(was) and kept == ({} if now is ABSENT else now)


def _left_out(pair: Pair, name: str, rule: str, what: str) -> Difference:
    def is_left_out(assignment: Assignment, ref: Ref) -> bool:
        if assignment.kind(ref.path) != "object":
            return False
        if pair.old.default_of(name) is ABSENT:
            return not assignment.has(ref.path, name)
        return assignment.has(ref.path, name) and assignment.is_left_out((*ref.path, name))

    change = pair.change(rule, "", is_left_out, (), what)
    return change._replace(label=pair.label_of(name), omits=name, marker="+kubebuilder:default")
