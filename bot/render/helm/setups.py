"""One way to install a chart: the values that it is given, and by whom."""

from collections.abc import Hashable, Mapping
from functools import partial, reduce
from types import MappingProxyType
from typing import Any, NamedTuple

from bot.render.installs import Install
from rules.engine.invented import Invented, SettingKind
from rules.engine.unit import Installer
from rules.lib.helm.values import Given as Given
from rules.lib.helm.values import laid_over
from rules.lib.kube.address import RELEASE_NAME as RELEASE_NAME
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.kube.versions import KubeVersion

VENDOR_SUFFIX = "-gke.100"  # To semver, a managed cluster's version is a pre-release.


class Setup(NamedTuple):
    variant: str = ""  # Tells its unit from the chart's others: the path of its values file. Empty for the defaults.
    given: tuple[Given, ...] = ()  # The last wins.
    release: str = RELEASE_NAME
    namespace: str = RELEASE_NAMESPACE
    installer: Installer = "helm"
    inputs: tuple[str, ...] = ()  # Further paths whose change reaches it, such as that of its installer.
    invented: Invented | None = None
    further: Mapping[str, Any] = MappingProxyType({})  # The invented values, as they are laid over the given ones.
    install: Install | None = None

    @classmethod
    def of(cls, install: Install) -> "Setup":
        release, namespace = install.release or RELEASE_NAME, install.namespace or RELEASE_NAMESPACE
        return cls(
            install.variant, install.given, release, namespace, install.installer, install.inputs, install=install
        )

    @property
    def values(self) -> dict[str, Any]:
        """All that it adds to the defaults."""
        layers = [*(each.merged for each in self.given), dict(self.further)]
        return reduce(partial(laid_over, keeps_null=True), layers, {})

    @property
    def invented_apis(self) -> list[str]:
        return [each.value for each in self.invented.settings if each.kind == "api"] if self.invented else []

    def kubernetes(self, target: KubeVersion) -> KubeVersion:
        minors = (each.value for each in self.invented.settings if each.kind == "minor") if self.invented else iter(())
        return target[0], next(minors, target[1])

    def has(self, kind: SettingKind) -> bool:
        return any(each.kind == kind for each in self.invented.settings) if self.invented else False

    def inventing_as(self, other: "Setup") -> "Setup":
        return self._replace(variant=other.variant, invented=other.invented, further=other.further)

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*(each.file.path for each in self.given), *self.inputs]))

    @property
    def key(self) -> Hashable:
        """Equal for two setups that render alike, and whose values stand in the same places."""
        places = tuple((each.file.path, each.file.text, each.text, each.root) for each in self.given)
        return self.variant, places, self.release, self.namespace, self.installer
