"""What the pipeline asks of a renderer, and what it gets back."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from bot.config import Config
from bot.render.installs import Installs
from bot.trees.workspace import Workspace
from rules.engine.unit import DeadEnd, Gap, Unit, UnitKey
from rules.lib.kube.source import SourceFile


class Request(NamedTuple):
    old: Workspace  # Empty where all files count as new, and while a fix is being verified on its own.
    new: Workspace
    touched: frozenset[str]  # Added, changed or deleted; not ignored, and not claimed by an earlier renderer.
    config: Config
    installs: Installs = Installs()
    at_stake: frozenset[UnitKey] | None = None  # While patches are verified: the units whose findings they bear on.


class Rendering:
    """One side's share of the touched files."""

    def __init__(self, claimed: Iterable[str] = ()) -> None:
        self.units: list[Unit] = []
        self.claimed = set(claimed)  # Touched paths that must not be reviewed as plain files.
        self.files: list[SourceFile] = []  # Claimed files that the `yaml/` rules should still read.
        self.gaps: list[Gap] = []  # Those that belong to no unit.
        self.dead_ends: list[DeadEnd] = []

    @property
    def all_gaps(self) -> list[Gap]:
        return list(dict.fromkeys([*self.gaps, *(gap for unit in self.units for gap in unit.gaps)]))


# Returns the old side and the new side.
Renderer = Callable[[Request], tuple[Rendering, Rendering]]
