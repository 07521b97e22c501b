"""What `.Capabilities.APIVersions` holds on a cluster of the target version."""

from collections.abc import Iterable, Iterator
from functools import cache

from rules.lib.apiserver.builtin.catalogue import all_kinds
from rules.lib.kube.resource import Resource
from rules.lib.kube.versions import KubeVersion
from rules.lib.lifecycle.table import old_apis
from rules.lib.yaml.fields import mappings_at, string_at

# A beta version that is newer than 1.24 is off by default. This release removed the last one that was on.
_END_OF_DEFAULT_BETAS = (1, 32)


def api_versions(target: KubeVersion, crds: Iterable[Resource]) -> list[str]:
    """Each `group/version` and `group/version/Kind`. Helm installs a chart's `crds/` before it looks."""
    served = [*built_in_kinds(target), *_other_projects_kinds(), *(kind for crd in crds for kind in _defined_by(crd))]
    return sorted({name for version, kind in served for name in (version, f"{version}/{kind}")})


@cache
def built_in_kinds(target: KubeVersion) -> list[tuple[str, str]]:
    stable = [name for name, kind in all_kinds().items() if kind.struct and kind.since <= target[1]]
    return stable + [
        name
        for name, api in old_apis().items()
        if api.built_in and api.is_removed(_END_OF_DEFAULT_BETAS) and not api.is_removed(target)
    ]


def _other_projects_kinds() -> Iterator[tuple[str, str]]:
    """Their newest release is assumed, or a chart that tests for it would fall back to a removed version."""
    return ((api.use, kind) for (_, kind), api in old_apis().items() if not api.built_in and "." in api.use)


def _defined_by(crd: Resource) -> Iterator[tuple[str, str]]:
    group, kind = string_at(crd.data, "spec", "group"), string_at(crd.data, "spec", "names", "kind")
    for _, version in mappings_at(crd.data, "spec", "versions"):
        name = f"{group}/{string_at(version, 'name')}"
        if f"{name}{kind}".translate(dict.fromkeys(b"./-")).isalnum() and len(name + kind) < 400:
            yield name, kind
