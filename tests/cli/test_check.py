import json
import os
import shutil
import stat

import pytest

from tests.cli.shell import commit, found, git, run, write
from tests.programs import require
from tests.samples import CONFIG, crd, deployment, on_host_network, with_fixed_uid, with_known_user

HOST = "security/host-namespaces"
FAULTY = on_host_network()


@pytest.mark.parametrize(("text", "status"), [(deployment(), 0), (with_fixed_uid(), 0), (FAULTY, 1)])
def test_exit_status(tmp_path, text, status):
    assert run(write(tmp_path, {"a.yaml": text}), "check").returncode == status


def test_json_is_as_documented(tmp_path):
    write(tmp_path, {"d/a.yaml": with_known_user(with_fixed_uid())})
    report = json.loads(run(tmp_path, "check", "--format", "json").stdout)
    (finding,) = report["findings"]
    assert "1000" in finding.pop("message")
    assert finding.pop("fingerprint")
    assert report == {
        "findings": [
            {
                "rule": "security/fixed-uid",
                "severity": "warning",
                "path": "d/a.yaml",
                "side": "head",
                "line": 14,
                "end_line": 14,
                "object": {"kind": "Deployment", "name": "web"},
                "fix": [{"path": "d/a.yaml", "line": 14, "end_line": 14, "text": ""}],
                "unsafe_fix": None,
                "witness": None,
                "values": None,
                "comment": 1,
            }
        ],
        "skipped": [],
        "reviewed": [{"kind": "plain", "path": "d", "variant": "", "objects": 1}],
    }


def test_paths_narrow_the_review(tmp_path):
    write(tmp_path, {"a/x.yaml": FAULTY, "ab/x.yaml": FAULTY, "c.yaml": FAULTY})
    assert found(tmp_path, "a", "c.yaml") == [(HOST, "a/x.yaml"), (HOST, "c.yaml")]
    assert found(tmp_path / "ab", tmp_path / "a") == [(HOST, "x.yaml")]


@pytest.mark.parametrize("in_git", [False, True])
def test_gitignore_is_honoured_unless_the_file_is_named(tmp_path, in_git):
    files = {".gitignore": "out/\n*.tmp.yaml\n", "d/.gitignore": "!keep.tmp.yaml\n"}
    (commit if in_git else write)(tmp_path, files)
    write(tmp_path, dict.fromkeys(["out/a.yaml", "d/a.tmp.yaml", "d/keep.tmp.yaml"], FAULTY))
    assert found(tmp_path) == [(HOST, "d/keep.tmp.yaml")]
    assert found(tmp_path, "out", "d/a.tmp.yaml") == [(HOST, "d/a.tmp.yaml"), (HOST, "out/a.yaml")]


def test_a_template_is_reviewed_with_its_chart(tmp_path):
    require("helm")
    template = deployment(pod="hostNetwork: {{ .Values.host }}\n")
    chart = {
        "Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n",
        "values.yaml": "host: true\n",
        "templates/a.yaml": template,
    }
    assert found(write(tmp_path, chart) / "templates", "a.yaml") == [(HOST, "values.yaml")]


def test_the_working_tree_is_compared_with_the_merge_base(tmp_path):
    commit(tmp_path, {"old.yaml": FAULTY, "mended.yaml": on_host_network("m"), "dirty.yaml": deployment("d")})
    git(tmp_path, "branch", "topic")
    commit(tmp_path, {"mended.yaml": deployment("m")})
    git(tmp_path, "checkout", "-q", "topic")
    commit(tmp_path, {"sub/committed.yaml": on_host_network("c"), "main/notes.txt": ""})
    write(tmp_path, {"dirty.yaml": on_host_network("d"), "untracked.yaml": on_host_network("u")})
    expected = [(HOST, "dirty.yaml"), (HOST, "sub/committed.yaml"), (HOST, "untracked.yaml")]
    assert found(tmp_path, "--base", "main") == found(tmp_path / "sub", "--base", "main") == expected


def test_a_file_deleted_from_the_working_tree_counts(tmp_path):
    commit(tmp_path, {"crd.yaml": crd("size")})
    (tmp_path / "crd.yaml").unlink()
    assert found(tmp_path, "--base", "HEAD") == [("crd/removed", "crd.yaml")]


def test_the_old_tree_may_be_a_folder(tmp_path):
    write(tmp_path, {"old/a.yaml": FAULTY, "new/a.yaml": FAULTY, "new/b.yaml": on_host_network("b")})
    assert found(tmp_path / "new", "--base", "../old") == found(tmp_path, "--base", "old", "new") == [(HOST, "b.yaml")]
    assert found(tmp_path, "--base", "old", "new/a.yaml") == []


def test_breaking_what_no_release_shipped_is_a_notice(tmp_path):
    def severity():
        report = json.loads(run(tmp_path, "check", "--base", base, "--format", "json").stdout)
        return [finding["severity"] for finding in report["findings"]]

    commit(tmp_path, {"crd.yaml": crd("size")})
    git(tmp_path, "tag", "v1.9.0")
    base = commit(tmp_path, {"crd.yaml": crd("size", "tier")})
    git(tmp_path, "tag", "v1.10.0-rc.1")
    commit(tmp_path, {"crd.yaml": crd("size")})
    git(tmp_path, "tag", "v2.0.0")
    assert severity() == ["notice"]
    git(tmp_path, "tag", "v1.10.0", base)
    assert severity() == ["error"]


def test_links_are_followed_only_inside_the_tree(tmp_path):
    project = write(tmp_path / "project", {"real/a.yaml": FAULTY})
    write(tmp_path, {"outside.yaml": FAULTY})
    for name, target in {"in.yaml": "real/a.yaml", "out.yaml": "../outside.yaml", "loop.yaml": "loop.yaml"}.items():
        (project / name).symlink_to(target)
    os.mkfifo(project / "pipe.yaml")
    report = json.loads(run(project, "check", "--format", "json").stdout)
    assert [finding["path"] for finding in report["findings"]] == ["real/a.yaml"]
    assert [entry["path"] for entry in report["skipped"]] == ["loop.yaml", "out.yaml", "pipe.yaml"]


@pytest.mark.parametrize("name", ["-a.yaml", "a\nb.yaml", 'q"\t.yaml', "caf\udce9.yaml"])
def test_odd_file_names(tmp_path, name):
    base = commit(tmp_path, {"README": ""})
    commit(tmp_path, {name: with_fixed_uid()})
    assert found(tmp_path, "--base", base) == [("security/fixed-uid", name)]
    for form in "text", "sarif", "github", "markdown":
        assert run(tmp_path, "check", "--format", form).returncode == 0


def test_fix_keeps_the_mode_the_line_ends_and_a_link(tmp_path):
    def as_saved(text):
        return ("\ufeff" + with_known_user(text).replace("\n", "\r\n")).encode()

    write(tmp_path, {"a.yaml": as_saved(f"{with_fixed_uid()}---\n{with_fixed_uid('api')}")})
    (tmp_path / "a.yaml").chmod(0o751)
    (tmp_path / "link.yaml").symlink_to("a.yaml")
    done = run(tmp_path, "check", "--fix", "link.yaml")
    assert (done.returncode, done.stdout, done.stderr) == (0, "No findings.\n", "Fixed 2 findings in 1 file.\n")
    assert (tmp_path / "link.yaml").read_bytes() == as_saved(f"{deployment()}---\n{deployment('api')}")
    assert stat.S_IMODE((tmp_path / "a.yaml").stat().st_mode) == 0o751
    assert (sorted(os.listdir(tmp_path)), (tmp_path / "link.yaml").is_symlink()) == (["a.yaml", "link.yaml"], True)


def test_the_configuration_comes_from_the_root_or_the_flag(tmp_path):
    commit(tmp_path, {CONFIG: "podSecurity: none\n", "d/a.yaml": FAULTY, "d/strict.yml": ""})
    assert found(tmp_path / "d") == []
    assert found(tmp_path / "d", "--config", "strict.yml") == [(HOST, "d/a.yaml")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "nowhere"], "nowhere: no such file"),
        (["check", "--base", "nothing"], "nothing is neither a git ref"),
        (["check", "--base=--all"], "--all is neither a git ref"),
        (["check", "--config", "none.yml"], "cannot read none.yml"),
        (["check", "--config", "bad.yml"], "bad.yml:1: unknown key `failon`"),
        (["check", "--output", "json=no/where"], "cannot write no/where"),
        (["rules", "security/fixed-id"], "did you mean security/fixed-uid?"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(tmp_path, arguments, words):
    commit(tmp_path, {"bad.yml": "failon: never\n"})
    done = run(tmp_path, *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_a_shallow_clone_is_named_as_the_cause(tmp_path):
    base = commit(tmp_path / "origin", {"a.yaml": deployment()})
    commit(tmp_path / "origin", {"a.yaml": FAULTY})
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "origin").as_uri(), "clone")
    done = run(tmp_path / "clone", "check", "--base", base)
    assert (done.returncode, "git fetch --unshallow" in done.stderr) == (2, True)


def test_git_is_not_needed(tmp_path):
    commit(tmp_path, {"a.yaml": FAULTY})
    assert run(tmp_path, "check", PATH="").returncode == 1
    shutil.rmtree(tmp_path / ".git")
    assert "not in a git repository" in run(tmp_path, "check", "--base", "main").stderr


def test_check_loads_nothing_of_the_server(tmp_path):
    imports = run(write(tmp_path, {"a.yaml": with_fixed_uid()}), "check", PYTHONPROFILEIMPORTTIME="1").stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "bot.review.pipeline" in loaded
    assert not loaded & {
        "aiohttp",
        "dbos",
        "gidgethub",
        "asyncio",
        "bot.server",
        "bot.github",
        "re2",
        "cel_expr_python",
    }


def test_a_test_fixture_counts_in_full_when_it_is_named(tmp_path):
    write(tmp_path, {"tests/a.yaml": FAULTY})
    assert [run(tmp_path, "check", path).returncode for path in (".", "tests", "tests/a.yaml")] == [0, 1, 1]


def test_a_named_file_is_compared_with_the_one_it_was_renamed_from(tmp_path):
    commit(
        tmp_path, {"a.yaml": crd("size", "tier"), "web.yaml": FAULTY, "other.yaml": crd("x").replace("caches", "ponds")}
    )
    git(tmp_path, "rm", "-q", "a.yaml", "web.yaml", "other.yaml")
    write(tmp_path, {"b.yaml": crd("size"), "moved.yaml": FAULTY})
    assert found(tmp_path, "--base", "HEAD", "b.yaml", "moved.yaml") == [("crd/field-removed", "a.yaml")]
    assert found(tmp_path, "--base", "HEAD", "other.yaml") == [("crd/removed", "other.yaml")]


def test_a_named_file_of_another_kind_is_not_passed_over_in_silence(tmp_path):
    assert "not reviewed a.yaml.in" in run(write(tmp_path, {"a.yaml.in": FAULTY}), "check", "a.yaml.in").stdout
