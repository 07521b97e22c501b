"""Names that lead nowhere, where the files decide that."""

from collections.abc import Iterator

from rules.engine.finding import Cause, Finding, Grouping
from rules.engine.fix import Fix, unsafe
from rules.engine.upstream import is_for_own_clusters
from rules.lib.kube.address import RELEASE_NAME
from rules.lib.kube.grants import is_binding
from rules.lib.kube.placeholders import holds_stand_in
from rules.lib.kube.references import Reference
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.edits import Set
from rules.lib.yaml.fields import dig, stable_name, string_at
from rules.reference.common.makers import renaming_maker, unlisted
from rules.reference.common.parts import missing_parts
from rules.reference.common.scopes import Scope
from rules.reference.common.spelling import MOST_COMPARED, differs_by_affix, is_misspelt, is_related
from rules.reference.common.suppliers import is_elsewhere, is_supplied

_NAME = ("metadata", "name")
_NAMESPACE = ("metadata", "namespace")
_CONFUSED = (
    ("Role", "ClusterRole"),
    ("Issuer", "ClusterIssuer"),
    ("ConfigMap", "Secret"),
    ("Deployment", "StatefulSet", "DaemonSet"),
)


def missing_names(scope: Scope) -> Iterator[Finding]:
    for reference in scope.references:
        targets = scope.targets(reference)
        if targets:
            yield from missing_parts(scope, reference, targets)
        if any(scope.shares_namespace(reference.namespace, it) == "yes" for it in targets):
            continue
        if holds_stand_in(reference.name) or reference.name != reference.name.lower():
            continue
        if not targets and not _was_written(scope, reference) and (left_out := unlisted(scope, reference)):
            fact = f"It is in {code(left_out.path)}, which the kustomization does not list"
            yield _finding(scope, reference, fact, "Add that file to `resources`.", is_sure=False)
        elif (finding := _judged(scope, reference, targets)) and not is_supplied(scope, reference):
            old = _led_to(scope, reference)
            if not is_elsewhere(scope, reference, old.path if old else ""):
                yield finding


def _judged(scope: Scope, reference: Reference, maybe: list[Resource]) -> Finding | None:
    old = _led_to(scope, reference)
    heir = scope.later(old) if old else None
    if namesakes := scope.named(reference.kind, reference.name):
        return _in_another_namespace(scope, reference, namesakes[0], old, is_open=bool(maybe))
    if reference.kind in scope.kinds_with_open_names:
        return None
    if other := _of_another_kind(scope, reference, old):
        advice = f"Refer to the {other.kind}, or add the {reference.kind}."
        fact = f"There is only a {other.kind} of that name"
        finding = _finding(scope, reference, fact, advice, is_sure=old is not None and reference.kind != "Secret")
        return finding.but(cause=Cause([(reference.resource, (*reference.field[:-1], "kind")), (other, ("kind",))]))
    if old is None and (renaming := renaming_maker(scope, reference)):
        maker, field = renaming
        name = string_at(maker.data, *field)
        fact, advice = f"{named(maker)} now makes {code(name)}", f"Write {code(name)}, or keep the old name."
        return _finding(scope, reference, fact, advice, is_sure=False).but(cause=Cause([renaming], now=name))
    # kustomize no longer puts its prefix on a name that it does not know.
    if old and reference.name in (old.name, old.written_name) and not (heir and heir.written_name == reference.name):
        return _renamed(scope, reference, heir) if heir else _removed(scope, reference, old)
    if old is None and _was_written(scope, reference):
        return None
    near = _near_miss(scope, reference)
    if meant := near or (heir if heir and _is_left_for_nothing(scope, reference, heir) else None):
        is_sure = meant is heir and meant is near and reference.kind != "Secret"
        advice = f"Write {code(meant.name)}, or add the {reference.kind}."
        finding = _finding(scope, reference, f"There is only {code(meant.name)}", advice, is_sure=is_sure)
        return finding.but(cause=Cause([(meant, _NAME)], now=reference.name), fix=_respelt(reference, meant))
    return None


def _of_another_kind(scope: Scope, reference: Reference, old: Resource | None) -> Resource | None:
    """A namesake that it is easily taken for, and that nothing else refers to."""
    if old is None and (_was_written(scope, reference) or scope.is_switched_off(reference.kind)):
        return None
    kinds = next((it for it in _CONFUSED if reference.kind in it), ())
    for other in (it for kind in kinds for it in scope.named(kind, reference.name)):
        # Where both were there, the one that goes was not taken for the other.
        was_beside = old is not None and scope.before is not None and scope.before.named(other.kind, other.name)
        is_near = scope.shares_namespace(reference.namespace, other) != "no"
        if is_near and not was_beside and not scope.is_referred_to(other):
            return other
    return None


def _respelt(reference: Reference, meant: Resource) -> Fix | None:
    """Never for a binding, which would grant something, or lose its upgrade to a changed `roleRef`."""
    is_whole_value = dig(reference.resource.data, *reference.field) == reference.name
    if not (is_whole_value and is_misspelt(reference.name, meant.written_name)) or is_binding(reference.resource):
        return None
    condition = f"Only if nothing outside these files makes {code(reference.name)}."
    return unsafe([Set(reference.field, meant.written_name)], condition=condition)


def _led_to(scope: Scope, reference: Reference) -> Resource | None:
    """Before the change: under the same name, or else from the same field."""
    before, old = scope.before, scope.earlier(reference.resource)
    if not before:
        return None
    olds = [it for it in before.references_of(old) if it.kind == reference.kind] if old else []
    still = {it.name for it in scope.references_of(reference.resource) if it.kind == reference.kind}
    slot = stable_name(reference.resource.data, reference.field)
    same = [it for it in olds if it.name == reference.name] or [
        it for it in olds if stable_name(it.resource.data, it.field) == slot and it.name not in still
    ]
    return next((target for it in same or [reference] for target in before.targets(it)), None)


def _was_written(scope: Scope, reference: Reference) -> bool:
    """A name that led nowhere before is supplied from outside, whatever comes to resemble it."""
    return scope.before is not None and scope.before.has_reference_to(reference.kind, reference.name)


def _near_miss(scope: Scope, reference: Reference) -> Resource | None:
    kind, name = reference.kind, reference.name
    for it in scope.of_kind(kind)[:MOST_COMPARED]:
        if scope.shares_namespace(reference.namespace, it) == "no":
            continue
        if it.written_name == name or is_misspelt(name, it.name):
            return it
        is_spare = not scope.is_referred_to(it) or (kind not in ("Secret", "ConfigMap") and reference.is_vital)
        if is_spare and differs_by_affix(name, it.name) and not scope.is_switched_off(kind):
            # On the repository's own cluster, the release is as a rule named after its chart.
            may_be_its_name = RELEASE_NAME in it.name and RELEASE_NAME not in name
            return None if may_be_its_name and scope.snapshot.shared(is_for_own_clusters) else it
    return None


def _is_left_for_nothing(scope: Scope, reference: Reference, heir: Resource) -> bool:
    """What it led to is still made, and the new name looks like one of the unit's own."""
    is_overridden = RELEASE_NAME in reference.name and RELEASE_NAME not in heir.name
    if is_overridden and scope.unit.variant and reference.kind != "Secret":
        return scope.unit.is_whole
    # Programs make Secrets under a release's name, but hardly a ConfigMap that only drops or gains a `-config`.
    is_own = reference.kind == "ConfigMap" and RELEASE_NAME in reference.name
    is_slip = is_own and differs_by_affix(reference.name, heir.name)
    if reference.kind in ("Secret", "ConfigMap") and scope.is_referred_to(heir) and not is_slip:
        return False
    return scope.unit.is_whole and is_related(reference.name, heir.name)


def _renamed(scope: Scope, reference: Reference, heir: Resource) -> Finding:
    advice = f"Write {code(heir.name)} in {code(reference.resource.path)}, or keep the old name."
    finding = _finding(scope, reference, f"It is now named {code(heir.name)}", advice, is_sure=True)
    return finding.but(cause=Cause([(heir, _NAME)], was=reference.name, now=heir.name))


def _removed(scope: Scope, reference: Reference, old: Resource) -> Finding | None:
    is_off = scope.is_switched_off(old.kind, old.path)
    is_secret = old.kind == "Secret"
    # Who switches it off brings their own. An empty Secret was only there for a program to fill.
    if (is_off and (scope.unit.variant or is_secret)) or (is_secret and not old.data.keys() & {"data", "stringData"}):
        return None
    fact = f"This change {'switches it off' if is_off else 'removes it'}"
    return _finding(scope, reference, fact, f"Keep the {old.kind}, or remove what refers to it.", is_sure=False)


def _in_another_namespace(
    scope: Scope, reference: Reference, namesake: Resource, old: Resource | None, is_open: bool
) -> Finding | None:
    if reference.field[0] == "subjects":
        return None  # `rbac/subject-namespace` tells it.
    if is_open:
        referrer = scope.earlier(reference.resource)
        olds = scope.before.references_of(referrer) if scope.before and referrer else []
        was_sure = any(it.name == reference.name and old and it.namespace == old.namespace for it in olds)
        if not (was_sure and (scope.unit.kind == "chart" or (old and old.namespace and not namesake.namespace))):
            return None
    elif not old and (_was_written(scope, reference) or not scope.unit.is_whole or scope.is_referred_to(namesake)):
        return None
    here, there = (
        f"in {code(it)}" if it else "wherever it is installed" for it in (reference.namespace, namesake.namespace)
    )
    finding = _finding(
        scope, reference, f"It is looked for {here}, and made {there}", "Give both one namespace.", False
    )
    return finding.but(cause=Cause([(namesake, _NAMESPACE), (reference.resource, _NAMESPACE)]))


def _finding(scope: Scope, reference: Reference, fact: str, advice: str, is_sure: bool) -> Finding:
    missing = f"{reference.kind} {reference.name}"
    return Finding(
        reference.resource,
        reference.field,
        f"{named(reference.resource)} refers to the {reference.kind} {code(reference.name)}, which is not there, so "
        f"{reference.effect}. {fact}.",
        advice=advice,
        severity="error" if is_sure and reference.is_vital and scope.unit.is_whole else "warning",
        key=missing,
        grouping=Grouping(comment_key=missing, fault_key=missing),
    )
