"""Runs the command and git as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.harness import as_bytes

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("manifest-review"))


def write(folder, files):
    for path, content in as_bytes(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
    return folder


def git(folder, *arguments):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(
        ["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, files):
    if not (folder / ".git").exists():
        git(write(folder, files), "init", "-qb", "main")
    git(write(folder, files), "add", "-A")
    git(folder, "commit", "-qm", "change")
    return git(folder, "rev-parse", "HEAD")


def run(folder, *arguments, command=COMMAND, text=True, **environment):
    return subprocess.run(
        [command, *map(str, arguments)], cwd=folder, env=os.environ | environment, capture_output=True, text=text
    )


def found(folder, *arguments):
    """The rule and path of each finding of `check`."""
    done = run(folder, "check", "--format", "json", *arguments)
    assert done.returncode in (0, 1), done.stderr
    return [(finding["rule"], finding["path"]) for finding in json.loads(done.stdout)["findings"]]
