import json
import os
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from bot.cli import replay
from bot.cli.main import main
from tests.render.kustomize.trees import CRD, DEPLOYMENT

WITH_COLOUR = CRD + "          colour: {type: string}\n"


@pytest.fixture
def clone(tmp_path):
    """A bare clone in which `size` was released and `colour` never was, and both were then removed."""
    work = tmp_path / "work"
    work.mkdir()

    def git(*arguments, day=1):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2024-01-{day:02}T00:00:00Z")
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **dates}
        who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=work, env=environment, check=True, capture_output=True)

    git("init")
    commits = [
        ("Start", {"web.yaml": DEPLOYMENT, "crd.yaml": CRD}),
        ("Add colour", {"crd.yaml": WITH_COLOUR}),
        ("Remove colour", {"crd.yaml": CRD}),
        ("Rename size", {"crd.yaml": CRD.replace("size", "length")}),
        ("Share \x1b[2J processes", {"web.yaml": DEPLOYMENT + "      hostPID: true\n"}),
        ("Add a workflow", {"ci.yaml": "on: push\n", "README.md": "Hello"}),
    ]
    for day, (subject, files) in enumerate(commits, 1):
        for name, text in files.items():
            (work / name).write_text(text)
        git("add", ".")
        git("commit", "-m", subject, day=day)
    git("tag", "v1.0.0", "HEAD~5")
    git("tag", "-am", "Made after all these commits", "v1.1.0", "HEAD~4", day=20)
    git("clone", "--bare", ".", str(tmp_path / "bare"))
    return str(tmp_path / "bare")


@pytest.fixture
def run(monkeypatch):
    def with_arguments(*arguments):
        monkeypatch.setattr("sys.argv", ["manifest-review", "replay", *arguments])
        return main()

    return with_arguments


def records(capsys):
    *results, last = map(json.loads, capsys.readouterr().out.splitlines())
    return results, last["totals"]


def severities(result):
    return [comment["severity"] for comment in result["comments"]]


def test_each_commit_is_judged_against_its_parent_and_the_release_of_its_day(run, clone, capsys):
    assert run(clone, "--format", "json") == 0
    (shares, renames, removes, adds), totals = records(capsys)
    assert shares["comments"][0]["findings"][0]["rule"] == "security/host-namespaces"
    assert (severities(renames), severities(adds)) == (["error"], [])
    assert "error" not in severities(removes)
    assert (totals["commits"], totals["crashes"], totals["findings_by_severity"]["error"]) == (4, 0, 2)
    assert totals["most_cpu_seconds"] == max(it["cpu_seconds"] for it in (shares, renames, removes, adds))


def test_text_stops_at_the_count_and_holds_no_control_characters(run, clone, capsys):
    run(clone, "1")
    text = capsys.readouterr().out
    assert "web.yaml:22" in text
    assert text.startswith("red ")
    assert "s: 1 red, 0 yellow, 0 green.\nComments: 1 error, 0 warnings." in text
    assert "\x1b" not in text


def test_a_configuration_can_be_tried_out(run, clone, capsys, tmp_path):
    (tmp_path / "config.yml").write_text("rules: {security: off}\n")
    run(clone, "1", "--format", "json", "--config", str(tmp_path / "config.yml"))
    assert records(capsys)[1]["comments"] == 0


def test_a_crash_is_counted_and_the_replay_goes_on(run, clone, capsys, monkeypatch):
    monkeypatch.setattr(replay, "review", lambda *arguments, **more: 1 / 0)
    assert run(clone, "2", "--format", "json") == 1
    results, totals = records(capsys)
    assert totals["crashes"] == 2
    assert "ZeroDivisionError" in results[0]["crash"]


def test_a_folder_that_is_no_clone_is_explained(run, tmp_path, capsys):
    assert run(str(tmp_path)) == 2
    assert "not a git repository" in capsys.readouterr().err


def test_a_number_alone_is_the_count(run, clone, capsys, monkeypatch):
    monkeypatch.chdir(clone)
    assert run("2", "--format", "json") == 0
    assert records(capsys)[1]["commits"] == 2


def test_it_says_why_there_are_fewer_commits_than_were_asked_for(run, clone, capsys, tmp_path):
    run(clone)
    assert "no earlier commit changes a manifest" in capsys.readouterr().err
    subprocess.run(["git", "clone", "--quiet", "--depth=1", f"file://{clone}", tmp_path / "shallow"], check=True)
    run(str(tmp_path / "shallow"))
    assert "git fetch --unshallow" in capsys.readouterr().err


def test_a_terminal_gets_a_progress_bar(clone):
    ours, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [Path(sys.executable).with_name("manifest-review"), "replay", clone, "2"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, check=True, text=True)
    drawn = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(terminal)
    assert "| 0/2 [" in drawn
    assert "2 commits in " in done.stdout
    assert "%|" not in done.stdout
