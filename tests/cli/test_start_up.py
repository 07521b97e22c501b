"""Imports are most of a run's time, so what a run does not need stays unloaded."""

import json
import subprocess
import sys

import pytest

from tests.cli.shell import write
from tests.samples import crd, with_fixed_uid

RUN = "import sys; from bot.cli.main import main; print(main(), *sys.modules, file=sys.stderr)"
NEVER = {"aiohttp", "dataclasses", "inspect", "msgspec", "rules.bundle.invalid", "rules.rbac.wildcard"}
NEVER |= {"semver", "rules.lib.images.dockerfile", "rules.render.failed", "rules.security.namespace_loosened"}
VALIDATION = "rules.lib.apiserver.builtin.validation"
NEVER |= {"pathlib", "pathspec", "textwrap"}
NEVER |= {"shutil", "subprocess", "tomllib", "tree_sitter", f"{VALIDATION}.access", f"{VALIDATION}.networking"}
COMPILED_AT_IMPORT = """
import re, sys
compile = re._compiler.compile
re._compiler.compile = lambda *arguments: print(sys._getframe(3).f_globals["__name__"]) or compile(*arguments)
import bot.cli.check
"""
# For each group, what is registered once it alone was met, and once all were.
REGISTERED = f"""
import importlib, json, pkgutil, sys

def registered(groups, everything=False):
    for name in [name for name in sys.modules if name.startswith("{VALIDATION}")]:
        del sys.modules[name]
    package = importlib.import_module("{VALIDATION}")
    for group in groups:
        package.register_checks(group)
    for module in pkgutil.iter_modules(package.__path__) if everything else ():
        importlib.import_module("{VALIDATION}." + module.name)
    names = package.BY_STRUCT.keys() | package.BY_FIELD.keys()
    return {{it: [[c.__qualname__ for c in package.BY_STRUCT[it]], [*package.BY_FIELD[it]]] for it in names}}

whole, alone = registered(["meta"], everything=True), {{}}
for group in {{name.partition("/")[0] for name in whole}}:
    alone |= {{name: checks for name, checks in registered([group]).items() if name.startswith(group + "/")}}
print(json.dumps([whole, alone]))
"""


def python(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout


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


def test_no_pattern_of_ours_or_of_the_yaml_library_is_compiled_at_import():
    modules = python(COMPILED_AT_IMPORT).split()

    assert "gettext" in modules  # The trace works.
    assert [name for name in modules if name.partition(".")[0] in ("bot", "rules", "yaml")] == []


def test_each_group_of_built_in_kinds_brings_all_its_checks():
    whole, alone = json.loads(python(REGISTERED))

    assert len(whole) > 100
    assert alone == whole
