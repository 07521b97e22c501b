"""Looks for worlds in which a goal is met and the schema is satisfied."""

from collections.abc import Callable, Hashable, Iterator

from rules.crd.logic.trail import DeadEnd
from rules.crd.logic.validity import obligations
from rules.crd.logic.world import SELF, World

Goal = Callable[[World], bool]


class Search:
    def __init__(self, world: World, goal: Goal, *, updating: bool = False) -> None:
        """When `updating`, the world holds a resource before and after an update."""
        self.world = world
        self._goal = goal
        self._updating = updating
        self._passed: dict[Hashable, int] = {}  # How long the trail was when each check passed.

    def solutions(self) -> Iterator[World]:
        """The one world, in each state that is a solution. Raises `OutOfSteps`."""
        trail = self.world.trail
        while True:
            if self._is_solved():
                yield self.world
                trail.read = set(range(len(trail.decisions)))
            if not trail.revise(trail.read):
                return
            self._passed = {key: length for key, length in self._passed.items() if length < len(trail.decisions)}

    def _is_solved(self) -> bool:
        world, decisions = self.world, self.world.trail.decisions
        if "goal" not in self._passed:
            world.goal_length, world.ceilings = None, []
            if not self._check("goal", lambda: world.kind((SELF,)) == "object" and self._goal(world)):
                return False
            world.goal_length = len(decisions)
        length = -1
        while length < len(decisions):
            length = len(decisions)
            world.trail.spend(length // 8)
            # Innermost first: those are the likeliest to contradict the goal.
            for path in sorted(world.paths(), key=len, reverse=True):
                if path not in self._passed and not self._meets_obligations(path):
                    return False
        return True

    def _meets_obligations(self, path: tuple[str | int, ...]) -> bool:
        for number, obligation in enumerate(obligations(self.world, path, updating=self._updating)):
            if (path, number) not in self._passed and not self._check((path, number), obligation):
                self.world.reaches(path)  # That it is present at all is among the causes.
                return False
        self._passed[path] = len(self.world.trail.decisions)
        return True

    def _check(self, key: Hashable, check: Callable[[], bool]) -> bool:
        self.world.trail.read = set()
        try:
            if not check():
                return False
        except DeadEnd:
            return False
        self._passed[key] = len(self.world.trail.decisions)
        return True
