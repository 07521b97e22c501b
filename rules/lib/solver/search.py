"""Looks for assignments in which a goal is met and the schema is satisfied."""

from collections.abc import Callable, Hashable, Iterator

from rules.lib.solver.assignment import SELF, Assignment
from rules.lib.solver.backtracking import DeadEnd
from rules.lib.solver.validity import obligations

Goal = Callable[[Assignment], bool]


class Search:
    def __init__(self, assignment: Assignment, goal: Goal, *, updating: bool = False) -> None:
        """When `updating`, the assignment holds a resource before and after an update."""
        self.assignment = assignment
        self._goal = goal
        self._updating = updating
        self._passed: dict[Hashable, int] = {}  # How long the backtracker was when each check passed.

    def solutions(self) -> Iterator[Assignment]:
        """The one assignment, in each state that is a solution. Raises `OutOfSteps`."""
        backtracker = self.assignment.backtracker
        while True:
            if self._is_solved():
                yield self.assignment
                backtracker.read = set(range(len(backtracker.decisions)))
            if not backtracker.revise(backtracker.read):
                return
            self._passed = {key: length for key, length in self._passed.items() if length < len(backtracker.decisions)}

    def _is_solved(self) -> bool:
        assignment, decisions = self.assignment, self.assignment.backtracker.decisions
        if "goal" not in self._passed:
            assignment.goal_length, assignment.ceilings = None, []
            if not self._check("goal", lambda: assignment.kind((SELF,)) == "object" and self._goal(assignment)):
                return False
            assignment.goal_length = len(decisions)
        length = -1
        while length < len(decisions):
            length = len(decisions)
            assignment.backtracker.spend(length // 8)
            # Innermost first: those are the likeliest to contradict the goal.
            for path in sorted(assignment.paths(), key=len, reverse=True):
                if path not in self._passed and not self._meets_obligations(path):
                    return False
        return True

    def _meets_obligations(self, path: tuple[str | int, ...]) -> bool:
        for number, obligation in enumerate(obligations(self.assignment, path, updating=self._updating)):
            if (path, number) not in self._passed and not self._check((path, number), obligation):
                self.assignment.reaches(path)  # That it is present at all is among the causes.
                return False
        self._passed[path] = len(self.assignment.backtracker.decisions)
        return True

    def _check(self, key: Hashable, check: Callable[[], bool]) -> bool:
        self.assignment.backtracker.read = set()
        try:
            if not check():
                return False
        except DeadEnd:
            return False
        self._passed[key] = len(self.assignment.backtracker.decisions)
        return True
