from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.upgrade.common import examples
from rules.upgrade.common.losses import Loss, holds_data, new_hooks


@rule(
    "upgrade/data-deleted",
    "error",
    reads=["PersistentVolumeClaim", "Namespace", "StatefulSet"],
    summary="The upgrade deletes or orphans a claim, a Namespace or a StatefulSet's volumes.",
    what="""\
Reports a claim, a Namespace or a StatefulSet with claim templates that is removed, switched off, renamed, moved to
another namespace or made a hook. It is an error where the installer deletes the data, and a warning where the data
stays behind or only a sync that prunes deletes it. An application that leaves a kustomization with all its claims
gets a notice. [What each installer deletes](upgrades.md#what-is-deleted). A CRD is `crd/removed`.""",
    why="""\
The upgrade succeeds, and the application starts on an empty volume. Under the usual reclaim policy, the old one is
gone. A mark that keeps the object is read from the cluster, so it must ship one release earlier.""",
    example=Example(
        path="chart/templates/claim.yaml",
        old=examples.claim("data"),
        wrong=examples.claim("shop-data"),
        right=examples.claim("data"),
        beside=examples.CHART,
    ),
    sources=["https://helm.sh/docs/howto/charts_tips_and_tricks/#tell-helm-not-to-uninstall-a-resource"],
)
def data_deleted(snapshot: Snapshot) -> Iterator[Finding]:
    for removal in snapshot.change.removed:
        if holds_data(removal.resource) and (finding := Loss(snapshot, removal).finding()):
            yield finding
    for unit in snapshot.units:
        yield from new_hooks(snapshot, unit)
