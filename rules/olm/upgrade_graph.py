from collections.abc import Iterator

from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.olm.release.base_csv import base_csv_faults

_CHANNEL = """\
schema: olm.channel
package: cache
name: stable
entries:
- name: cache.v1.0.0
- name: cache.v1.1.0
  replaces: cache.v1.0.0
- name: cache.v1.2.0
  replaces: cache.v{}
"""


@rule(
    "olm/upgrade-graph",
    "error",
    reads=["bundles", "catalogs", "files:*config/manifests/*clusterserviceversion*"],
    summary="A version, edge, channel or catalog entry strands users or is refused.",
    what="""\
In a file-based catalog or its template, reports what `opm validate` refuses: two heads, a cycle, a stranded entry, a
missing bundle or default channel, a repeated name or version. A channel or release that is taken away is a warning.

In a bundle, reports a skip range that does not parse, a name that disagrees with the version, a misspelt channel, and
a `replaces` or skip range that leaves the last release with no way up. Most are warnings, since a pipeline may set the
edges later. A `replaces` that no file here holds is no fault. [OLM](olm.md#the-upgrade-graph) has the details.""",
    why="The catalog is not built, or it is and some users never get another upgrade. Nothing tells them so.",
    example=Example(_CHANNEL.format("1.0.0"), _CHANNEL.format("1.1.0"), "catalog/cache/stable.yaml", patch="unsafe"),
    patch="Always unsafe: it sends users along an edge, and only the maintainer knows that the upgrade works.",
    sources=[
        "https://github.com/operator-framework/operator-registry/blob/master/alpha/model/model.go",
        "https://github.com/operator-framework/operator-registry/blob/master/alpha/declcfg/declcfg_to_model.go",
    ],
)
def upgrade_graph(snapshot: Snapshot) -> Iterator[Finding]:
    kinds = {unit.kind for side in (snapshot, snapshot.before) if side for unit in side.units}
    yield from base_csv_faults(snapshot)
    if "bundle" in kinds:
        from rules.olm.release.faults import release_faults

        yield from release_faults(snapshot)
    if "catalog" in kinds:
        from rules.olm.catalog.faults import catalog_faults

        yield from catalog_faults(snapshot)
