"""The part of the configuration that rules read."""

from typing import Literal, NamedTuple

from rules.lib.kube.versions import KubeVersion

# The newest release whose behaviour the tests check against a real API server.
NEWEST_KUBERNETES: KubeVersion = (1, 34)


class Settings(NamedTuple):
    pod_security: Literal["restricted", "baseline", "none"] = "restricted"
    openshift: Literal["auto"] | bool = "auto"
    crd_baseline: Literal["release", "base"] = "release"
    kubernetes: KubeVersion = NEWEST_KUBERNETES
    min_kubernetes: KubeVersion | None = None
