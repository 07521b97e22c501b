"""One way to install a chart: the values that it is given, and by whom."""

import json
from collections.abc import Hashable
from typing import Any, NamedTuple

from rules.engine.unit import Installer
from rules.lib.kube.address import RELEASE_NAMESPACE
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import Document
from rules.lib.yaml.fields import FieldPath, dig

RELEASE_NAME = "release-name"


class Given(NamedTuple):
    """Values that the repository gives: a whole file, or the mapping at `root` in one of its documents."""

    file: SourceFile
    document: Document | None = None
    root: FieldPath = ()

    @property
    def documents(self) -> list[Document]:
        return [self.document] if self.document else list(self.file.documents)

    @property
    def data(self) -> list[Any]:
        return [dig(document.data, *self.root) for document in self.documents]

    @property
    def text(self) -> str:
        return json.dumps(self.data[0], default=str) if self.document else self.file.text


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
