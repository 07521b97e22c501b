"""Values under which a change alters what its new lines do not show."""

from collections.abc import Iterator

from bot.render.helm.invention.side_effects.conditions import other_conditions, second_keys
from bot.render.helm.invention.side_effects.links import ignored_values, left_behind
from bot.render.helm.invention.side_effects.printing import lost_care
from bot.render.helm.invention.side_effects.sides import Side, SideEffect


def side_effects(new: Side, old: Side) -> Iterator[SideEffect]:
    for find in other_conditions, second_keys, lost_care, ignored_values, left_behind:
        yield from find(new, old)
