"""How many cores there are, who may use them, and what a process has made of its time on them."""

import math
import os
import threading
from contextlib import suppress
from functools import cache

_LEAST_PROGRESS = 0.05  # In CPU seconds. Go's runtime wakes now and then, also in a program that hangs.


@cache
def usable_cores() -> int:
    """A container sees all of the machine's, whatever its quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError), open("/sys/fs/cgroup/cpu.max") as file:
        quota, period = file.read().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return cores


class Programs:
    """Limits on the programs of this process, which the App narrows for a review."""

    def __init__(self) -> None:
        self.at_once: int | None = None  # By default, one for each core.
        self.most_idle_seconds = math.inf
        self._running = 0
        self._changed = threading.Condition()

    def __enter__(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._running < (self.at_once or usable_cores()))
            self._running += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._running -= 1
            self._changed.notify_all()


PROGRAMS = Programs()


class Meter:
    """Tells a process that hangs from one on a busy machine, which gets CPU time or at least asks for it."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._at_last_progress = 0.0
        self.cpu_seconds = 0.0  # With that of all it has started.
        self.idle_seconds = 0.0

    def read(self, seconds_since: float) -> None:
        """The caller counts the time, and leaves out that for which the process was paused."""
        import psutil  # Most programs end before their first reading.

        total, wants_cpu = 0.0, False
        with suppress(psutil.Error):
            process = psutil.Process(self._pid)
            # A parent is read first, so that a child which it reaps meanwhile does not count twice.
            for member in process, *process.children(recursive=True):
                with suppress(psutil.Error):
                    total += sum(member.cpu_times()[:4])
                    wants_cpu |= member.status() == psutil.STATUS_RUNNING
        self.cpu_seconds = max(self.cpu_seconds, total)
        self.idle_seconds += seconds_since
        # The total falls where macOS forgets a child that has ended.
        if wants_cpu or abs(total - self._at_last_progress) >= _LEAST_PROGRESS:
            self._at_last_progress, self.idle_seconds = total, 0
