"""Values that no file of the repository gives. They were made up to reach what a change touches."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from rules.lib.yaml.fields import FieldPath
from rules.lib.yaml.text import Location

# switch: a boolean, or a constant that the chart compares with. fill: made-up content. empty: a default taken away.
# guess: made up where only certain words may be meant. The others are not values, but say how helm is run: with one
# more API, a vendor's suffix on its version, another minor version of Kubernetes, or as an upgrade.
SettingKind = Literal["switch", "fill", "empty", "guess", "api", "vendor", "minor", "upgrade"]


class Setting(NamedTuple):
    kind: SettingKind
    path: FieldPath = ()
    value: Any = None
    is_vouched: bool = False  # Made up, but the chart itself shows that users give a value of this shape.


class Invented(NamedTuple):
    settings: tuple[Setting, ...]
    is_new: bool = False  # The old chart did not know one of them, so nobody upgrades with them.
    # Several sets in one render, or a guess. A fault that shows here is real only if it also shows with one set.
    is_trial: bool = False
    # Asks the next snapshot for the sets that may show a fault in this file and place. False if that adds none.
    narrow: Callable[[str, Location], bool] = lambda path, location: False
    aim: Location | None = None  # The changed line that they were made for.

    @property
    def has_content(self) -> bool:
        """Whether it does more than choose among what the chart offers."""
        return any(each.kind in ("fill", "empty", "guess") for each in self.settings)
