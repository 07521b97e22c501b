"""What an installer object says, before it is known whether its source is this repository."""

from dataclasses import dataclass, field
from typing import NamedTuple

from bot.render.installers.variables import Variables
from bot.render.kustomize.kustomization import Kustomization
from bot.render.kustomize.traced import Traced
from rules.engine.unit import Gap, Installer
from rules.lib.helm.values import Given
from rules.lib.kube.located import Located
from rules.lib.yaml.fields import string_at


class Declared(NamedTuple):
    """An object as the kustomizations above it leave it."""

    located: Located
    home: str  # The folder that is built, or else its file.
    inputs: tuple[str, ...]

    @property
    def kind(self) -> str:
        return string_at(self.located.value, "kind")

    @property
    def name(self) -> str:
        return string_at(self.located.value, "metadata", "name")

    @property
    def namespace(self) -> str:
        return string_at(self.located.value, "metadata", "namespace")


class Source(NamedTuple):
    repository: str = ""  # Its address, or else the name of the object that has it. Empty for a registry of charts.
    is_pinned: bool = False  # To a tag or a commit, which is not what is under review.
    branch: str = ""


HERE = Source("this repository")


class Named(NamedTuple):
    """A path in a source."""

    source: Source
    path: str
    located: Located
    is_optional: bool = False


@dataclass
class Order:
    declared: Declared
    installer: Installer
    target: Named
    is_chart: bool | None = None  # None where the folder's files decide.
    # The last wins. A mapping is only made into layers when they are needed: a repository may have thousands.
    values: list[Named | Given | Located] = field(default_factory=list)
    release: str = ""
    namespace: str = ""  # For objects that name none.
    settings: dict[str, Traced] = field(default_factory=dict)  # Fields of a kustomization.
    layers: tuple[Kustomization, ...] = ()  # What a chart's output passes through.
    directory: Located | None = None  # Argo CD's options for plain files.
    variables: Variables | None = None
    prunes: bool = True
    forces: bool = False
    unseen: list[Gap] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)  # Besides those of the object itself.

    @property
    def label(self) -> str:
        return f"{self.declared.kind} {self.declared.name}"

    @property
    def paths(self) -> list[Named]:
        return [self.target, *(each for each in self.values if isinstance(each, Named))]

    def lacks(self, located: Located, what: str) -> None:
        if (gap := Gap(located.location.path, f"the chart is rendered without {what}")) not in self.unseen:
            self.unseen.append(gap)
