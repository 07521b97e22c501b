"""The Action's script, on checkouts like those that actions/checkout makes."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.cli.shell import COMMAND, ROOT, commit, git, run, write
from tests.programs import require
from tests.samples import CONFIG, deployment, on_host_network

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


class Project:
    """A pull request that adds a fault and switches its review off. Its base has since added and mended others."""

    def __init__(self, folder):
        self.folder, self.origin = folder, folder / "origin"
        commit(self.origin, {"old.yaml": on_host_network("old"), "mended.yaml": on_host_network("mended")})
        git(self.origin, "checkout", "-qb", "topic")
        commit(self.origin, {"my app/new.yaml": on_host_network("new"), "ok/a.yaml": deployment()})
        commit(self.origin, {CONFIG: "podSecurity: none\n"})
        git(self.origin, "checkout", "-q", "main")
        self.base_of_event = commit(self.origin, {"mended.yaml": deployment("mended")})
        commit(self.origin, {"later.yaml": on_host_network("later")})
        git(self.origin, "checkout", "-q", "--detach")
        git(self.origin, "merge", "-q", "--no-ff", "topic")
        git(self.origin, "update-ref", "refs/pull/1/merge", "HEAD")

    def review(self, ref, **inputs):
        checkout = write(self.folder / "checkout", {".keep": ""})
        git(checkout, "init", "-q")
        git(checkout, "remote", "add", "origin", self.origin.as_uri())
        git(checkout, "fetch", "-q", "--no-tags", "--depth=1", "origin", ref)
        git(checkout, "checkout", "-q", "FETCH_HEAD")
        variables = {
            "PATH": f"{Path(COMMAND).parent}:{os.environ['PATH']}",
            "GITHUB_REF": ref,
            "GITHUB_SHA": git(checkout, "rev-parse", "HEAD"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary.md"),
            **dict.fromkeys(("BASE", "EVENT_BASE"), self.base_of_event),
            "CONFIG": ACTION["inputs"]["config"]["default"],
        }
        done = run(checkout, ROOT / "bin/action", command="bash", **variables | inputs)
        annotated = [line.split(",")[0] for line in done.stdout.splitlines() if line.startswith("::")]
        return done.returncode, annotated


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize(
    ("ref", "inputs"),
    [("refs/pull/1/merge", {}), ("refs/heads/topic", {}), ("refs/heads/topic", {"BASE": "origin/main"})],
)
def test_a_shallow_checkout_is_reviewed_against_its_base_with_the_bases_configuration(project, ref, inputs):
    assert project.review(ref, SARIF="../out.sarif", **inputs) == (1, ["::error file=my app/new.yaml"])
    assert "security/host-namespaces" in (project.folder / "summary.md").read_text()
    assert len(json.loads((project.folder / "out.sarif").read_text())["runs"][0]["results"]) == 1


@pytest.mark.parametrize(("paths", "status"), [("ok\n", 0), ("ok\nmy app\n", 1)])
def test_paths_come_one_a_line(project, paths, status):
    assert project.review("refs/pull/1/merge", PATHS=paths)[0] == status


def test_with_no_base_every_file_is_new(project):
    assert project.review("refs/heads/main", BASE="0" * 40) == (1, ["::error file=later.yaml", "::error file=old.yaml"])


@pytest.mark.parametrize("name", ["BASE", "PATHS"])
@pytest.mark.parametrize("text", ["$(touch ran)", "--upload-pack=touch ran", "--fix"])
def test_inputs_are_text(project, name, text):
    assert project.review("refs/heads/topic", **{name: text})[0] == 2
    assert not list(project.folder.rglob("ran"))


def test_no_input_is_expanded_into_a_script():
    assert not [step for step in ACTION["runs"]["steps"] if "${{" in step.get("run", "")]


@pytest.mark.parametrize(("before", "kept"), [({}, ""), ({"LD_LIBRARY_PATH": "/opt/lib"}, ":/opt/lib")])
def test_python_finds_its_libraries_in_every_step(tmp_path, before, kept):
    programs = "python/bin/python", "manifest-review/bin/pip", "manifest-review/bin/manifest-review"
    write(tmp_path, dict.fromkeys(programs, f'#!/bin/sh\necho "$0 $LD_LIBRARY_PATH" >>{tmp_path}/seen\n'))
    for program in programs:
        (tmp_path / program).chmod(0o755)
    commit(tmp_path / "checkout", {"a.yaml": ""})
    given = {"${{ steps.python.outputs.python-path }}": str(tmp_path / programs[0]), "${{ inputs.config }}": CONFIG}
    runner = {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(ROOT), **before}
    for step in ACTION["runs"]["steps"][1:]:
        variables = runner | {name: given.get(value, "") for name, value in step["env"].items()}
        subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path / "checkout", env=variables, check=True)
    seen = (tmp_path / "seen").read_text().splitlines()
    assert seen == [f"{tmp_path / program} {tmp_path}/python/lib{kept}" for program in programs]


def test_lint(tmp_path):
    """actionlint reads only an action's metadata, so its steps are also linted as a reusable workflow's."""
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-24.04", "steps": ACTION["runs"]["steps"]}
    steps = tmp_path / "steps.yml"
    steps.write_text(json.dumps({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"review": job}}, indent=1))
    documented = tmp_path / "documented.yml"
    documented.write_text((ROOT / "docs/ci.md").read_text().split("```")[1].removeprefix("yaml"))
    subprocess.run([require("actionlint"), ".github/workflows/ci.yml", steps, documented], cwd=ROOT, check=True)
    subprocess.run([require("shellcheck"), ".ci/run", *ROOT.glob("bin/*")], cwd=ROOT, check=True)


def test_a_change_that_mends_the_configuration_is_reviewed(project):
    git(project.origin, "checkout", "-q", "main")
    broken = commit(project.origin, {CONFIG: "failon: never\n"})
    commit(project.origin, {CONFIG: "failOn: never\n", "app/new.yaml": on_host_network("new")})
    assert project.review("refs/heads/main", BASE=broken) == (1, ["::error file=app/new.yaml"])
