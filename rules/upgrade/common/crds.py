"""The traps of a chart's `crds/`, which only the first install applies."""

from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.lifetime import has_mark, helm_hook
from rules.engine.rendered import asks_the_cluster
from rules.engine.unit import Unit
from rules.lib.apiserver.definition import Definition, definitions, is_crd
from rules.lib.apiserver.outcome import Outcome, no_matches, refusal, unknown_fields
from rules.lib.kube.pods import pods_in
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import FieldPath, dotted
from rules.upgrade.common.traps import NOT_ADOPTED

_APPLY_FIRST = "Tell users to apply the CRD before they upgrade, or use it one release after it ships."


def left_the_folder(old: Unit, unit: Unit) -> Iterator[Finding]:
    unowned = {it.name for it in old.created_once if is_crd(it) and not has_mark(it, {"meta.helm.sh/release-name": ""})}
    unowned -= {it.name for it in old.resources if is_crd(it) and it not in old.created_once}
    for crd in unit.resources:
        if not is_crd(crd) or crd.name not in unowned or crd in unit.created_once or helm_hook(crd):
            continue
        if not asks_the_cluster(crd):
            yield Finding(
                crd,
                (),
                f"The CRD {code(crd.name)} moves from `crds/` to the templates. The installed one belongs to no "
                "release, so `helm upgrade` refuses to take it over. A fresh install works.",
                error=NOT_ADOPTED,
                advice="Tell users to upgrade once with `--take-ownership`, or to give the CRD Helm's label and "
                "annotations first.",
                severity="warning" if unit.invented else None,
                key="adoption",
                grouping=Grouping(fault_key=f"adoption in {unit.path}", is_copy=True),
            )


def needing_the_folder(old: Unit, unit: Unit) -> Iterator[Finding]:
    installed = {it.name: it for it in definitions(old.resources)}
    shipped = {(it.group, it.kind): it for it in definitions(it for it in unit.resources if it in unit.created_once)}
    for resource in unit.resources:
        if not (now := shipped.get((resource.group, resource.kind))) or _is_left_out_of_upgrades(resource):
            continue
        was = installed.get(now.name)
        if was and was.resource.data == now.resource.data:
            continue
        if _serves(was, resource) or not _serves(now, resource):
            if was and not _has_hook_for_crds(unit):
                yield from _lacking_fields(resource, was, now, old)
            continue
        # Users got the CRD by other means if the old chart already made such resources.
        is_there = any((it.api_version, it.kind) == (resource.api_version, resource.kind) for it in old.resources)
        if not (is_there or old.hides_more_than(unit) or asks_the_cluster(resource)):
            what = f"the version {code(resource.version)} of its CRD" if was else "its CRD"
            yield _finding(resource, ("apiVersion",), what, now, no_matches(resource.data))


def _lacking_fields(resource: Resource, was: Definition, now: Definition, old: Unit) -> Iterator[Finding]:
    from rules.lib.apiserver.admission import create

    def tried(definition: Definition, it: Resource) -> Outcome:
        return create(definition, {**it.data, "metadata": {"name": "example"}})

    before, after = tried(was, resource), tried(now, resource)
    olds = [tried(was, it) for it in old.resources if it.identity == resource.identity and _serves(was, it)]
    # Nobody installed a chart whose own CRD refused it.
    if after.errors or any(it.errors for it in olds):
        return
    no_news = {*after.pruned, *(field for it in olds for field in it.pruned)}
    for field in [it for it in before.pruned if it not in no_news][:1]:
        finding = _finding(resource, field, f"the field {code(dotted(field))}", now, unknown_fields([field]))
        yield finding.but(message=f"{finding.message} Helm 3 drops the field instead.")
    for problem in before.errors[:1]:
        what = f"the new validation of {code(dotted(problem.field))}"
        yield _finding(resource, problem.field, what, now, refusal(resource.data, [problem]))


def _finding(resource: Resource, field: FieldPath, what: str, crd: Definition, error: str) -> Finding:
    return Finding(
        resource,
        field,
        f"{named(resource)} needs {what}, which this change adds in {code(crd.resource.path)}. `helm upgrade` never "
        "applies `crds/`, so it fails. A fresh install works.",
        error=error,
        advice=_APPLY_FIRST,
        grouping=Grouping(comment_key="crds"),
    )


def _serves(definition: Definition | None, resource: Resource) -> bool:
    version = definition.version(resource.version) if definition else None
    return version is not None and bool(version.served)


def _is_left_out_of_upgrades(resource: Resource) -> bool:
    hook = helm_hook(resource)
    return hook is not None and not any(event.endswith("-upgrade") for event in hook.events)


def _has_hook_for_crds(unit: Unit) -> bool:
    hooks = (it for it in unit.resources if (hook := helm_hook(it)) and "pre-upgrade" in hook.events)
    return any("crd" in f"{it.name} {pod.data}".lower() for it in hooks for pod in pods_in(it))
