"""Keeps one installation's burst out of the way of the others.

DBOS takes the pull requests of a queue in random order, so one among 200 would wait for half of them. Hence
several queues, each with places of its own: an installation's jobs overflow from each into the next.
"""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from bot.github.events import Job

INSTALLATION = "installation"  # An attribute of each stored job.


class Lane(NamedTuple):
    name: str  # Stored with every job: a release that dropped one would strand the jobs of the release before.
    jobs_at_once: int  # In each process.
    share: float  # How many unfinished jobs an installation may have in it.
    poll_seconds: float  # Each look for jobs costs as much as a small review, however few it takes.


LANES = (Lane("reviews", 16, 4, 0.25), Lane("reviews-more", 8, 16, 0.5), Lane("reviews-rest", 16, math.inf, 0.5))


class Lanes:
    def __init__(self, unfinished: Iterable[tuple[str | None, int | None, str, int]]) -> None:
        """Each row has a pull request, its installation, a lane, and a number of jobs."""
        self._of_pull: dict[str | None, str] = {}
        self._counts = Counter[tuple[object, str]]()
        for row in unfinished:
            self._note(*row)

    def assign(self, job: Job) -> str:
        """Jobs take turns only within a queue, so all those of one pull request go into the same."""
        with_room = (lane.name for lane in LANES if self._counts[job.installation, lane.name] < lane.share)
        name = self._of_pull.get(job.key) or next(with_room)
        self._note(job.key, job.installation, name)
        return name

    def _note(self, key: str | None, installation: int | None, name: str, jobs: int = 1) -> None:
        self._of_pull[key] = name
        self._counts[installation, name] += jobs
