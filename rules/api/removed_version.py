from collections.abc import Iterator

from rules.api.common.old_versions import DEPRECATION_GUIDE, OldObject, old_objects
from rules.engine.finding import Finding
from rules.engine.registry import Example, rule
from rules.engine.snapshot import Snapshot
from rules.engine.upstream import is_for_own_clusters
from rules.lib.kube.resource import named

_INGRESS = """\
apiVersion: {}
kind: Ingress
metadata:
  name: web
spec:
{}"""


@rule(
    "api/removed-version",
    "error",
    reads=["any object"],
    summary="An object uses an API version that is no longer served.",
    what="""\
Reports an object whose own group, version and kind are gone at the `kubernetes` target, also in a part of a chart
that is off by default. Removed versions of cert-manager are errors too. Those of Gateway API, Flux, External
Secrets, Traefik and volume snapshots are warnings, as the installed release is unknown. A version that a CRD in
the repository serves is left alone. Where the repository installs the object on clusters of its own, and an untouched
one has the same version, that of another project is a notice.""",
    why="""\
The install stops at `no matches for kind`. Changing only the version is often not enough: kubectl refuses a
leftover field, and lenient clients drop it without a word.""",
    patch="""\
Migrates the fields along with the version, and spells out old defaults. There is none where only the author knows a
value, or where `minKubernetes` lacks the new version. It is safe if `minKubernetes` has the new version or, without
that key, if the release three before the target had it. It is unsafe where it adds a workload's selector, which is
immutable, and for other projects but cert-manager, since their installed release is unknown.""",
    example=Example(
        wrong=_INGRESS.format("extensions/v1beta1", "  backend:\n    serviceName: web\n    servicePort: 80\n"),
        right=_INGRESS.format(
            "networking.k8s.io/v1",
            "  defaultBackend:\n    service:\n      name: web\n      port:\n        number: 80\n",
        ),
        patch="safe",
    ),
    sources=[DEPRECATION_GUIDE, "https://cert-manager.io/docs/releases/upgrading/remove-deprecated-apis/"],
)
def removed_version(snapshot: Snapshot) -> Iterator[Finding]:
    for old in snapshot.shared(old_objects):
        resource, api = old.resource, old.api
        if api.is_removed(snapshot.settings(resource.path).kubernetes):
            yield old.finding(
                snapshot,
                f"{named(resource)} uses `{resource.api_version}`, which {api.project} {api.removed} and later "
                "do not serve.",
                error=f'no matches for kind "{resource.kind}" in version "{resource.api_version}"',
                severity=None if api.built_in else "notice" if _is_still_run(snapshot, old) else api.severity,
            )


def _is_still_run(snapshot: Snapshot, old: OldObject) -> bool:
    """On the repository's own clusters, untouched objects of that version show which release is installed."""
    version, kind = old.resource.api_version, old.resource.kind
    is_at_home = old.unit.ordered_in or snapshot.shared(is_for_own_clusters)
    if not (is_at_home and snapshot.before and snapshot.before.repository.paths):
        return False
    others = snapshot.repository.find([kind], near=old.resource.path, hints=[kind.lower()])
    return any(it.api_version == version and it.path not in snapshot.touched for it in others)
