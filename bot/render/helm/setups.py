"""One way to install a chart: the values that it is given, and by whom."""

from collections.abc import Hashable
from typing import NamedTuple

from rules.engine.unit import Installer
from rules.lib.helm.values import Given as Given
from rules.lib.kube.address import RELEASE_NAME as RELEASE_NAME
from rules.lib.kube.address import RELEASE_NAMESPACE


class Setup(NamedTuple):
    variant: str = ""  # Tells its unit from the chart's others: the path of its values file. Empty for the defaults.
    given: tuple[Given, ...] = ()  # The last wins.
    release: str = RELEASE_NAME
    namespace: str = RELEASE_NAMESPACE
    installer: Installer = "helm"
    inputs: tuple[str, ...] = ()  # Further paths whose change reaches it, such as that of its installer.

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys([*(each.file.path for each in self.given), *self.inputs]))

    @property
    def key(self) -> Hashable:
        """Equal for two setups that render alike, and whose values stand in the same places."""
        places = tuple((each.file.path, each.file.text, each.text, each.root) for each in self.given)
        return self.variant, places, self.release, self.namespace, self.installer
