"""Changes to the fields of an object: which are required, and what they default to."""

from collections.abc import Iterator
from typing import Any

from rules.core.edits import Remove, Set
from rules.crd.compare.change import Change, Pair, shown
from rules.crd.logic import views
from rules.crd.logic.conditions import among, frozen
from rules.crd.logic.shape import Shape
from rules.crd.logic.views import Ref
from rules.crd.logic.world import World
from rules.crd.model.admission import admit
from rules.crd.model.schema import ABSENT, EMBEDDED, META_FIELDS, node


def changes(pair: Pair) -> Iterator[Change]:
    for name in dict.fromkeys(pair.new.required):
        if _default(pair.new, name) is ABSENT:
            if _default(pair.old, name) is not ABSENT:
                yield _required_without_default(pair, name)
            elif name not in pair.old.required:
                yield _required(pair, name)
    for name in pair.old.properties:
        was, now = _default(pair.old, name), _default(pair.new, name)
        if was is not now and (after := pair.new.child(name)) and (before := pair.old.child(name)):
            is_refused_instead = now is ABSENT and name in pair.new.required
            was_always_written = was is ABSENT and name in pair.old.required
            is_retyped = not set(before.kinds) <= {*after.kinds, "null"}
            if not (is_refused_instead or was_always_written or is_retyped or _is_same_default(before, was, now)):
                yield _default_changed(pair, name, before, after)


def _default(parent: Shape, name: str) -> Any:
    default = node(parent.properties.get(name)).get("default")
    return ABSENT if default is None else default


def _is_same_default(old: Shape, was: Any, now: Any) -> bool:
    """As the old schema stores them: a default may grow by a new field, or spell out an inner default."""
    if was is ABSENT or now is ABSENT:
        return was is now
    return len({frozen(admit(old.schema, default, prunes=old.prunes, cel=False).stored) for default in (was, now)}) == 1


def _required(pair: Pair, name: str) -> Change:
    def lacks(world: World, ref: Ref) -> bool:
        return world.kind(ref.path) == "object" and not world.has(ref.path, name)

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


def _required_without_default(pair: Pair, name: str) -> Change:
    field = (*pair.new.field, "properties", name)
    return _left_out(pair, name, "required-added", "is required and has lost its default")._replace(
        field=field,
        consequence="resources that leave it out are refused",
        advice="Keep the default.",
        edits=[Set((*field, "default"), _default(pair.old, name))] if name in pair.new.properties else (),
    )


def _default_changed(pair: Pair, name: str, before: Shape, after: Shape) -> Change:
    was, now = _default(pair.old, name), _default(pair.new, name)
    if now is ABSENT:
        what, consequence = f"no longer defaults to {shown(was)}", "resources that leave it out are stored without it"
    else:
        what = f"now defaults to {shown(now)}" + ("" if was is ABSENT else f" instead of {shown(was)}")
        consequence = "the same manifest makes another object, and stored objects that lack the field change on read"
    return _left_out(pair, name, "default-changed", what)._replace(
        field=(*(before if now is ABSENT else after).field, "default"),
        side="base" if now is ABSENT else "head",
        consequence=consequence,
        advice="Let the controller fill it in." if was is ABSENT else "Keep the old default in this version.",
        effect="defaulted",
        # Controllers read an absent string as the empty one. Kubernetes' own types brought this to most CRDs.
        severity="notice" if (was, now) in ((ABSENT, ""), ("", ABSENT)) else None,
    )


def _left_out(pair: Pair, name: str, rule: str, what: str) -> Change:
    def is_left_out(world: World, ref: Ref) -> bool:
        if world.kind(ref.path) != "object":
            return False
        if _default(pair.old, name) is ABSENT:
            return not world.has(ref.path, name)
        value = views.field(world, Ref(ref.path, pair.old), name)
        return world.kind(value.path) in ("object", "array") or world.ask(value.path, among([value.shape.default]))

    change = pair.change(rule, "", is_left_out, (), what)
    return change._replace(label=pair.label_of(name), omits=name, marker="+kubebuilder:default")
