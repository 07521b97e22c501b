from collections.abc import Iterator

from rules.engine.finding import Cause, Finding
from rules.engine.lifetime import helm_hook
from rules.engine.registry import Example, rule
from rules.engine.rendered import installed_by_helm
from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.address import Address, address_of
from rules.lib.kube.resource import Resource, named
from rules.lib.quoting import code
from rules.object.common.examples import service

_NAME = ("metadata", "name")


@rule(
    "object/duplicate",
    "error",
    reads=["charts"],
    summary="A chart makes two objects of one kind with one name.",
    what="""\
Reports the second of two objects with the same kind, namespace and name that a chart renders with its defaults or with
values from the repository. Hooks and `crds/` do not count, and nor does a chart that Argo CD installs.""",
    why="Helm 3 fails on the second. Helm 4 applies both, so one of them is lost.",
    example=Example(
        path="chart/templates/metrics.yaml",
        wrong=service("{port: 9090}"),
        right=service("{port: 9090}").replace("name: web", "name: metrics"),
        beside={
            "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
            "chart/templates/http.yaml": service("{port: 80}"),
        },
    ),
    sources=["https://kubernetes.io/docs/concepts/overview/working-with-objects/names/"],
)
def check(snapshot: Snapshot) -> Iterator[Finding]:
    # Invented values may turn on what users choose between, and a missing dependency's helpers only seem to name.
    for unit in (it for it in installed_by_helm(snapshot) if it.is_whole and not it.invented):
        for first, second in _namesakes(unit, snapshot):
            from rules.engine.updates import is_new_each_time

            if not is_new_each_time(second):
                yield Finding(
                    second,
                    _NAME,
                    f"{named(second)} is made twice, also in {code(first.path)}. Helm 3 refuses the release, and "
                    "Helm 4 keeps only one of the two.",
                    error=f'"{second.name}" already exists',
                    advice="Give it a name of its own, or remove it.",
                    cause=Cause([(first, _NAME)]),
                )


def _namesakes(unit: Unit, snapshot: Snapshot) -> Iterator[tuple[Resource, Resource]]:
    """The second is the one in a touched file."""
    seen: dict[Address, Resource] = {}
    for resource in sorted(unit.resources, key=lambda it: it.path in snapshot.touched):
        if resource.name and resource not in unit.created_once and not helm_hook(resource):
            first = seen.setdefault(address_of(resource), resource)
            if first is not resource:
                yield first, resource
