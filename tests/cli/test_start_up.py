"""Imports are most of a run's time, so what a run does not need stays unloaded."""

import subprocess
import sys

import pytest

from tests.cli.shell import write
from tests.samples import crd, with_fixed_uid

RUN = "import sys; from bot.cli.main import main; print(main(), *sys.modules, file=sys.stderr)"
NEVER = {"aiohttp", "dataclasses", "inspect", "msgspec", "rules.bundle.invalid", "rules.rbac.wildcard"}
NEVER |= {"semver", "rules.lib.images.dockerfile", "rules.render.failed", "rules.security.namespace_loosened"}


@pytest.mark.parametrize(
    ("old", "new", "needed", "spared"),
    [
        ("", with_fixed_uid() + "      hostPID: true\n", "rules.security.fixed_uid", "rules.crd.invalid"),
        (crd("size", "zone"), crd("size"), "rules.crd.invalid", "rules.security.fixed_uid"),
    ],
    ids=["a workload", "a CRD"],
)
def test_a_run_imports_only_what_it_needs(tmp_path, old, new, needed, spared):
    write(tmp_path, {"base/a.yaml": old, "head/a.yaml": new})
    command = [sys.executable, "-c", RUN, "check", "--base", "../base"]

    status, *modules = subprocess.run(command, cwd=tmp_path / "head", capture_output=True, text=True).stderr.split()

    assert status == "1"
    assert needed in modules
    assert set(modules) & {*NEVER, spared} == set()
