"""What the pipeline asks of a renderer, and what it gets back."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from bot.config import Config
from bot.review.result import Skipped
from bot.trees.workspace import Workspace
from rules.engine.unit import Unit
from rules.lib.kube.source import SourceFile


class Request(NamedTuple):
    old: Workspace  # Empty where all files count as new, and while a fix is being verified on its own.
    new: Workspace
    touched: frozenset[str]  # Added, changed or deleted; not ignored, and not claimed by an earlier renderer.
    config: Config


class Rendering:
    """One side's share of the touched files."""

    def __init__(self, claimed: Iterable[str] = ()) -> None:
        self.units: list[Unit] = []
        self.claimed = set(claimed)  # Touched paths that must not be reviewed as plain files.
        self.files: list[SourceFile] = []  # Claimed files that the `yaml/` rules should still read.
        self.skipped: list[Skipped] = []  # The pipeline adds the units that never rendered.


# Returns the old side and the new side.
Renderer = Callable[[Request], tuple[Rendering, Rendering]]
