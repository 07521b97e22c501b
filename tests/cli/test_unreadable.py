"""A folder that cannot be read is neither empty nor deleted."""

import json
import os
import subprocess

import pytest

from tests.cli.shell import COMMAND, commit, write
from tests.programs import require
from tests.samples import crd, deployment

FILES = {"a.yaml": deployment(), "closed/crd.yaml": crd("size")}


def checked(folder, *arguments):
    command = [COMMAND, "check", "--format", "json", *arguments]
    if os.geteuid() == 0:  # Root reads any folder.
        require("setpriv")
        command = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", *command]
    (folder / "closed").chmod(0)
    try:
        report = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout)
    finally:
        (folder / "closed").chmod(0o700)
    return report["findings"], [entry["path"] for entry in report["skipped"]]


@pytest.mark.parametrize("arguments", [(), ("--base", "../old")])
def test_without_git(tmp_path, arguments):
    write(tmp_path / "old", FILES)
    assert checked(write(tmp_path / "new", FILES), *arguments) == ([], ["closed"])


def test_in_a_checkout(tmp_path):
    base = commit(tmp_path, FILES)
    assert checked(tmp_path, "--base", base) == ([], ["closed"])
