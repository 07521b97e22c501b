from collections.abc import Iterator

from rules.engine.finding import Finding, Grouping
from rules.engine.lifetime import helm_hook
from rules.engine.registry import Example, rule
from rules.engine.rendered import asks_the_cluster, depends_on, installed_by_helm
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import mapping_at, string_at
from rules.reference.common import examples


@rule(
    "reference/crd-order",
    "error",
    reads=["charts"],
    summary="A chart makes a custom resource in the same step as its CRD.",
    what="""\
Reports a custom resource whose CRD is among the same chart's templates. It is silent if the resource is off by default,
is a hook, or is made only on upgrades or where the cluster has its kind, and if Argo CD installs the chart. Under a
values file it is a warning, since that may be meant for a second run.""",
    why="""\
Helm looks up every kind before it creates anything. An upgrade of a cluster that has the CRD works, and each new user's
install fails.""",
    example=Example(
        path="chart/templates/cache.yaml",
        wrong=examples.CACHE,
        right=examples.CACHE + "  annotations: {helm.sh/hook: post-install}\n",
        beside={**examples.CHART, "chart/templates/caches.yaml": examples.CRD},
    ),
    sources=["https://helm.sh/docs/chart_best_practices/custom_resource_definitions/"],
)
def crd_order(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in (it for it in installed_by_helm(snapshot) if it.is_built and not it.invented):
        templated = _templated_crds(unit)
        for resource in unit.resources:
            if (crd := templated.get((resource.group, resource.kind))) and _is_made_at_once(resource):
                from rules.lib.apiserver.outcome import no_matches

                yield Finding(
                    resource,
                    ("kind",),
                    f"{named(resource)} is made together with its CRD in {code(crd.path)}, so `helm install` fails on "
                    "a cluster that lacks the CRD.",
                    error=no_matches(resource.data),
                    advice="Make it a `post-install` hook, or move it to a chart of its own.",
                    severity="warning" if unit.variant else None,
                    grouping=Grouping(fault_key=f"crds in {unit.path}"),
                )


def _templated_crds(unit: Unit) -> dict[tuple[str, str], Resource]:
    """By the group and kind that they define. Not those that are in `crds/` too."""
    early = {it.name for it in unit.created_once}
    crds = (it for it in unit.resources if it.kind == "CustomResourceDefinition" and it.name not in early)
    return {(string_at(it.data, "spec", "group"), string_at(it.data, "spec", "names", "kind")): it for it in crds}


def _is_made_at_once(resource: Resource) -> bool:
    is_for_argo = any(it.startswith("argocd.") for it in mapping_at(resource.data, "metadata", "annotations"))
    if helm_hook(resource) or is_for_argo:
        return False
    return not (asks_the_cluster(resource) or depends_on(resource, ("kind",), r"Release\.(Is|Revision)"))
