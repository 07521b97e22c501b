from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.upgrade.common import examples
from rules.upgrade.common.releases import as_announced


@rule(
    "upgrade/crds-folder",
    "error",
    reads=["charts"],
    summary="An upgrade needs something of `crds/` that Helm does not do.",
    what="""\
Reports a CRD that moves from a chart's `crds/` to its templates, and a template that needs a kind, version, field or
value that the same change adds in `crds/`. A chart with a hook that applies its CRDs gets a finding only for a new
kind or version. Argo CD applies `crds/` on every sync, and gets none.""",
    why="""\
Helm creates what is in `crds/` on the first install, and never touches it again. It does not mark it as the release's
own either, so it refuses to take it over as a template.""",
    example=Example(
        path="chart/templates/caches.yaml",
        wrong=examples.CRD,
        right="",
        beside={**examples.CHART, "chart/crds/caches.yaml": examples.CRD},
    ),
    sources=["https://helm.sh/docs/chart_best_practices/custom_resource_definitions/"],
)
def crds_folder(snapshot: Snapshot) -> Iterator[Finding]:
    for unit in snapshot.units:
        old = snapshot.change.previous_unit(unit)
        if (
            old
            and unit.installer == "helm"
            and old.is_built
            and unit.is_built
            and (old.created_once or unit.created_once)
        ):
            from rules.upgrade.common.crds import left_the_folder, needing_the_folder

            for finding in (*left_the_folder(old, unit), *needing_the_folder(old, unit)):
                yield as_announced(finding, snapshot, unit)
