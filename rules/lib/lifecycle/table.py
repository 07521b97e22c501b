"""Reads versions.toml."""

import pkgutil
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from rules.lib.kube.versions import KubeVersion, minor_release
from rules.lib.severity import Severity

KUBERNETES = "Kubernetes"


class OldApi(NamedTuple):
    """A row of the table. Releases are the project's own."""

    versions: list[str]
    kinds: list[str]
    project: str = KUBERNETES
    deprecated: str = ""
    removed: str = ""
    use: str = ""
    since: str = ""
    migration: str = ""
    severity: Severity = "warning"
    note: str = ""

    @property
    def built_in(self) -> bool:
        return self.project == KUBERNETES

    def is_removed(self, target: KubeVersion) -> bool:
        return self._has_reached(self.removed, target)

    def is_deprecated(self, target: KubeVersion) -> bool:
        return self._has_reached(self.deprecated, target) and not self.is_removed(target)

    def successor_exists(self, target: KubeVersion) -> bool:
        return not self.built_in or self._has_reached(self.since, target)

    def _has_reached(self, release: str, target: KubeVersion) -> bool:
        """No setting names another project's release, so its newest is assumed."""
        return bool(release) and (not self.built_in or minor_release(release) <= target)


def old_api(api_version: str, kind: str) -> OldApi | None:
    """Most alpha and beta versions are a project's own, for which the table need not be parsed."""
    return old_apis().get((api_version, kind)) if f'"{api_version}"' in _text() else None


@cache
def old_apis() -> Mapping[tuple[str, str], OldApi]:
    """By `apiVersion` and `kind`."""
    import tomllib

    rows = (OldApi(**row) for row in tomllib.loads(_text())["api"])
    return {(version, kind): row for row in rows for version in row.versions for kind in row.kinds}


@cache
def _text() -> str:
    return (pkgutil.get_data(__package__, "versions.toml") or b"").decode()
