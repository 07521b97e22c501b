from collections.abc import Iterator

from rules.engine.bundles import CRD, CSV, bundles
from rules.engine.finding import Finding, Grouping, Roundup
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.lib.yaml.fields import mappings_at, strings_at

_CONTROLLER = "https://github.com/operator-framework/operator-controller/tree/main/internal/operator-controller"
_CSV = """\
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: cache.v1.0.0
spec:
  displayName: Cache
  installModes:
  - type: {}
    supported: true
  install:
    strategy: deployment
"""


@rule(
    "olm/v1-refused",
    "error",
    reads=["bundles", "catalogs"],
    summary="OLM v1 refuses a bundle, or the upgrade to it.",
    what="""\
Runs only with `olm: v1`. Reports a bundle that does not support `AllNamespaces`, has a dependency, owns an API service
or has a webhook that OLM v1 forbids. Reports each change to a bundle's CRD that its upgrade check refuses. That check
is stricter than the API server: it also refuses a new default, a looser pattern and any change to a CEL rule. See
[OLM](olm.md#olm-v1).""",
    why="OLM v0 installs such a bundle, so nothing fails until a cluster has moved to OLM v1.",
    example=Example(
        wrong=_CSV.format("OwnNamespace"),
        right=_CSV.format("AllNamespaces"),
        path="bundle/manifests/cache.clusterserviceversion.yaml",
        beside={".github/manifest-review.yml": "olm: v1\n"},
    ),
    sources=[_CONTROLLER, "https://github.com/kubernetes-sigs/crdify/tree/main/pkg/validations"],
)
def v1_refused(snapshot: Snapshot) -> Iterator[Finding]:
    if not any(snapshot.settings(path).olm == "v1" for path in _paths(snapshot)):
        return
    from rules.olm.v1.install import install_refusals

    for bundle in snapshot.shared(bundles):
        for csv in bundle.of_kind(CSV)[:1]:
            if snapshot.settings(csv.path).olm == "v1":
                yield from install_refusals(bundle, csv)
                hooks = (it for _, it in mappings_at(csv.data, "spec", "webhookdefinitions"))
                converted = {name for hook in hooks for name in strings_at(hook, "conversionCRDs")}
                for crd in bundle.of_kind(CRD):
                    yield from _upgrade_refusals(snapshot, crd, crd.name in converted)
    yield from _new_dependencies(snapshot)


def _new_dependencies(snapshot: Snapshot) -> Iterator[Finding]:
    """In a catalog. One that the package's earlier releases had is not told for each new one."""
    from rules.olm.catalog.packages import Catalogs
    from rules.olm.v1.install import required_properties

    def required(side: Snapshot) -> Iterator[tuple[str, Finding]]:
        catalogs = side.shared(Catalogs)
        for file in (it for it in catalogs.touched if snapshot.settings(it.path).olm == "v1"):
            for blob in catalogs.read(file).blobs:
                yield from ((blob.package, finding) for finding in required_properties(blob, blob.name))

    known = {(package, finding.key) for package, finding in required(snapshot.before)} if snapshot.before else set()
    yield from (finding for package, finding in required(snapshot) if (package, finding.key) not in known)


def _paths(snapshot: Snapshot) -> Iterator[str]:
    for unit in snapshot.units:
        if unit.kind in ("bundle", "catalog"):
            yield from (*unit.inputs, *(resource.path for resource in unit.resources))


def _upgrade_refusals(snapshot: Snapshot, crd: Resource, is_converted: bool) -> Iterator[Finding]:
    from rules.olm.v1.preflight import refusals

    old = snapshot.change.ancestor(crd)
    if not old or old.name != crd.name or {old.version, crd.version} != {"v1"}:
        return
    found = list(refusals(old.data, crd.data, is_converted=is_converted))
    if found and old.path == crd.path and (released := _released(snapshot, crd)) is not None:
        # Clusters have the last release: what came after it may still change.
        checks = {refusal[:2] for each in released for refusal in refusals(each.data, crd.data)}
        found = [refusal for refusal in found if refusal[:2] in checks]
    others = Roundup(f"Other changes to {crd.name} that OLM v1 refuses")
    for refusal in found:
        is_gone = bool(refusal.old_field) and old.path == crd.path
        yield Finding(
            old if is_gone else crd,
            refusal.old_field if is_gone else refusal.field,
            f"OLM v1 refuses to upgrade {named(crd)}: {code(refusal.words)}.",
            error=f'validating upgrade for CRD "{crd.name}": {refusal.words}',
            advice="Make the change in a new version of the API, or tell users to set "
            "`install.preflight.crdUpgradeSafety.enforcement: None` for this upgrade.",
            key=refusal.words,
            side="base" if is_gone else "head",
            grouping=Grouping("preflight", f"{crd.name} {refusal.words}", is_copy=True, roundup=others),
        )


def _released(snapshot: Snapshot, crd: Resource) -> list[Resource] | None:
    """The CRD in the latest releases that have this bundle. None if there is none to go by."""
    folder = crd.path.rpartition("/")[0]
    releases = snapshot.releases(crd.path) if snapshot.settings(crd.path).crd_baseline == "release" else ()
    holders = [release.repository for release in releases if release.repository.below(folder)]
    files = (file for it in holders for file in it.files([crd.path] if crd.path in it.paths else it.below(folder)))
    return [each for file in files for each in file.resources if each.identity == crd.identity] if holders else None
