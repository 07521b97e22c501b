"""One line on a terminal that says what a long run is doing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    stages = ["Listing files"]
    if not sys.stderr.isatty():
        yield stages.append
        return
    import threading

    started, done = time.monotonic(), threading.Event()

    def show() -> None:
        if done.wait(_QUIET_SECONDS):
            return
        while not done.is_set():
            print(
                f"{_CLEAR_LINE}{stages[-1]}... {time.monotonic() - started:.0f} s", end="", file=sys.stderr, flush=True
            )
            done.wait(0.2)
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield stages.append
    finally:
        done.set()
        thread.join()
