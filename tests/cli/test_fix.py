"""`--fix`, `--unsafe-fixes` and `--diff`."""

import json
import subprocess

import pytest

from tests.cli.shell import commit, run, write
from tests.samples import CONFIG

SCHEDULED = """\
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - {name: a, image: a, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
"""
JOB = "apiVersion: batch/v1beta1\nkind: CronJob\nmetadata:\n  name: job\n"
CLASS = "apiVersion: storage.k8s.io/v1beta1\nkind: VolumeAttributesClass\nmetadata:\n  name: fast\n"
FILES = {"safe.yaml": JOB + SCHEDULED, "unsafe.yaml": CLASS + "driverName: a.example.com\nparameters: {a: b}\n"}


def changed(root, files):
    return sorted(name for name, text in files.items() if (root / name).read_text() != text)


@pytest.mark.parametrize(("options", "names"), [([], ["safe.yaml"]), (["--unsafe-fixes"], list(FILES))])
def test_unsafe_patches_are_applied_only_when_asked_for(tmp_path, options, names):
    done = run(write(tmp_path, FILES), "check", "--fix", *options)
    assert (done.returncode, changed(tmp_path, FILES)) == (0, names)
    assert ("Only if every cluster runs" in done.stdout) == (not options)


def test_notices_and_fixtures_are_left_alone(tmp_path):
    files = {"noted.yaml": CLASS, "testdata/a.yaml": JOB, CONFIG: "rules: {api/deprecated-version: notice}\n"}
    done = run(write(tmp_path, files), "check", "--fix", "--unsafe-fixes")
    assert (changed(tmp_path, files), done.stdout.splitlines()[-1]) == (
        [],
        "2 notices; --verbose shows notices in full.",
    )


@pytest.mark.parametrize("name", ["a.yaml", "a b.yaml", 'q"\t\udce9.yaml'])
def test_the_diff_is_what_fix_writes_and_git_applies_it(tmp_path, name):
    repeated = (JOB + "  name: job\n  namespace: a").encode()
    files = {name: b"# caf\xe9\n" + repeated, "crlf.yaml": CLASS.replace("\n", "\r\n").encode()}
    shown, written = tmp_path / "shown", tmp_path / "written"
    commit(shown, files)
    run(write(written, files), "check", "--fix", "--unsafe-fixes")

    done = run(shown, "check", "--diff", "--unsafe-fixes", text=False)

    assert (done.returncode, done.stderr) == (1, b"Would fix 3 findings in 2 files.\n")
    assert {name: (shown / name).read_bytes() for name in files} == files
    subprocess.run(["git", "apply"], cwd=shown, input=done.stdout, check=True)
    assert [(shown / name).read_bytes() for name in files] == [(written / name).read_bytes() for name in files]


def test_unsafe_fixes_alone_is_a_mistake(tmp_path):
    done = run(write(tmp_path, FILES), "check", "--unsafe-fixes")
    assert (done.returncode, "needs --fix or --diff" in done.stderr) == (2, True)


def test_no_format_offers_an_unsafe_patch_as_one_to_apply(tmp_path):
    outputs = [f"--output={name}={tmp_path / name}" for name in ("json", "sarif", "markdown", "github")]
    text = run(write(tmp_path / "tree", FILES), "check", *outputs).stdout
    safe, unsafe = json.loads((tmp_path / "json").read_text())["findings"]
    assert (safe["unsafe_fix"], unsafe["fix"], safe["comment"], unsafe["comment"]) == (None, None, 1, 2)
    assert unsafe["unsafe_fix"]["edits"] == [
        {"path": "unsafe.yaml", "line": 1, "end_line": 1, "text": "apiVersion: storage.k8s.io/v1\n"}
    ]
    results = json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]
    assert ["fixes" in result for result in results] == [True, False]
    assert (tmp_path / "markdown").read_text().count("```suggestion") == 1
    for shown in text, (tmp_path / "markdown").read_text(), (tmp_path / "github").read_text():
        assert unsafe["unsafe_fix"]["condition"] in shown
        assert "+apiVersion: storage.k8s.io/v1" in shown
