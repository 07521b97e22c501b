"""The part of the configuration that rules read."""

from typing import Literal, NamedTuple

from rules.lib.kube.versions import KubeVersion

# The newest release of which every kind and field is known. A test holds it to the generated data.
NEWEST_KUBERNETES: KubeVersion = (1, 36)
SIGNS_OF_A_PROGRAM = ("go.mod", "PROJECT", "pom.xml", "build.gradle", "Cargo.toml")  # At the root.

# Who installs something, and who can mend it:
#   installed  This project's own, and it reaches users' clusters.
#   upstream   Another project's, which this one installs and cannot mend.
#   example    It is there to be read or tried.
#   test       A fixture.
#   vendored   Another project's, which nothing here installs.
Standing = Literal["installed", "upstream", "example", "test", "vendored"]


class Settings(NamedTuple):
    pod_security: Literal["restricted", "baseline", "none"] = "restricted"
    openshift: Literal["auto"] | bool = "auto"
    crd_baseline: Literal["release", "base"] = "release"
    kubernetes: KubeVersion = NEWEST_KUBERNETES
    min_kubernetes: KubeVersion | None = None
    standing: Standing = "installed"  # By the path alone. `rules.engine.standing` also knows what installs it.
    olm: Literal["v0", "v1"] = "v0"
