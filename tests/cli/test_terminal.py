import os
import pty
import signal
import subprocess

import pytest

from tests.cli.shell import COMMAND, write
from tests.samples import CONFIG, with_fixed_uid


def heed_ctrl_c():
    """Tests that run in the background pass on that it is to be ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def on_terminal(tmp_path):
    """Starts `check` on a terminal, and returns the process and a function that reads up to some words."""
    processes = []

    def start(**environment):
        ours, theirs = pty.openpty()
        environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **environment}
        processes.append(
            subprocess.Popen(
                [COMMAND, "check"], cwd=tmp_path, env=environment, stdout=theirs, stderr=theirs, preexec_fn=heed_ctrl_c
            )
        )
        os.close(theirs)

        def read_until(words):
            seen = b""
            while words not in seen:
                seen += os.read(ours, 4096)
            return seen

        return processes[-1], read_until

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(("environment", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour(tmp_path, on_terminal, environment, coloured):
    write(tmp_path, {"a.yaml": with_fixed_uid()})
    _, read_until = on_terminal(**environment)
    assert (b"\x1b[1;33mwarning" in read_until(b" applies.")) == coloured


def test_a_long_run_shows_progress_and_ctrl_c_ends_it_quietly(tmp_path, on_terminal):
    (tmp_path / ".github").mkdir()
    os.mkfifo(tmp_path / CONFIG)  # Reading it never ends.
    process, read_until = on_terminal()
    read_until(b"Listing files...")
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    with pytest.raises(OSError, match="Input/output error"):
        read_until(b"Traceback")


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([COMMAND, "check"], cwd=tmp_path, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
