"""What Argo CD, Flux or a kustomization's `helmCharts` asks the renderers for."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from rules.engine.unit import DeadEnd, Gap, Installer, Unit

if TYPE_CHECKING:
    from bot.render.kustomize.graph import Top
    from rules.lib.helm.values import Given
else:
    Top = Given = object  # A quoted name in a NamedTuple would start Python's compiler, for 2 ms of every run.


class Install(NamedTuple):
    """One folder of the repository, as one object installs it."""

    variant: str  # Names that object.
    kind: Literal["chart", "kustomization", "plain"]
    folder: str
    installer: Installer
    inputs: tuple[str, ...]  # The files that the object is built from. They are reviewed in their own right too.
    is_changed: bool = False  # Whether the change gives it other settings.
    top: Top | None = None  # A kustomization, with the object's settings in it.
    files: frozenset[str] = frozenset()  # Those of a plain folder.
    given: tuple[Given, ...] = ()
    release: str = ""
    namespace: str = ""
    prunes: bool = True
    forces: bool = False
    unseen: tuple[Gap, ...] = ()  # Values that the files do not show.
    afterwards: Callable[[Unit], None] = lambda unit: None  # What the installer does to the rendered objects.

    def finish(self, unit: Unit) -> None:
        unit.installer, unit.prunes, unit.forces = self.installer, self.prunes, self.forces
        unit.ordered_in = self.inputs[0]
        unit.gaps += self.unseen
        self.afterwards(unit)


class Installs(NamedTuple):
    old: tuple[Install, ...] = ()
    new: tuple[Install, ...] = ()
    gaps: tuple[Gap, ...] = ()
    dead_ends: tuple[DeadEnd, ...] = ()
    read: frozenset[str] = frozenset()  # The values files that an installer names.
