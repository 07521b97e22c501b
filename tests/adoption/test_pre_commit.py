import re
import sys

import yaml

from bot.config import Config
from tests.cli.shell import ROOT, commit, git, run, write
from tests.programs import require
from tests.samples import deployment


def test_one_template_or_patch_is_reviewed_with_its_unit(tmp_path, published, offline_pip):
    require("helm"), require("kustomize")
    hooks = (
        f"repos:\n- repo: {published}\n  rev: '{git(published, 'rev-parse', 'HEAD')}'\n  hooks: [id: manifest-review]\n"
    )
    patch = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n    spec:\n      %s\n"
    project = tmp_path / "project"
    files = {
        ".pre-commit-config.yaml": hooks,
        "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        "chart/values.yaml": "host: true\n",
        "chart/templates/web.yaml": deployment(),
        "app/kustomization.yaml": "resources: [web.yaml]\npatches: [path: patch.yaml]\n",
        "app/web.yaml": deployment(),
        "app/patch.yaml": patch % "hostname: web",
    }
    commit(project, files)

    def hook(changes):
        git(write(project, changes), "add", "-A")
        home = str(tmp_path / "home")
        done = run(project, "-m", "pre_commit", "run", command=sys.executable, PRE_COMMIT_HOME=home, **offline_pip)
        git(project, "reset", "--hard")
        return done.returncode, done.stdout

    status, output = hook({"app/patch.yaml": patch % "hostname: api"})
    assert (status, "Passed" in output) == (0, True), output
    status, output = hook({"app/patch.yaml": patch % "hostPID: true"})
    assert (status, "app/patch.yaml:7: error security/host-namespaces" in output) == (1, True), output
    status, output = hook({"chart/templates/web.yaml": deployment(pod="hostPID: {{ .Values.host }}\n")})
    assert (status, "chart/values.yaml:1: error security/host-namespaces" in output) == (1, True), output


def test_the_hook_is_given_only_what_is_installed():
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    config = Config()
    patterns = (*config.test_paths, *config.vendor_paths, *config.example_paths, "deploy/")
    folders = {re.sub(r"\[(.).*\]", r"\1", it.strip("!*/")).replace("*", "x") for it in patterns}
    paths = [f"{above}{folder}/a.yaml" for folder in folders for above in ("", "app/")]
    excluded = {path for path in paths if re.search(hook["exclude"], path)}
    assert excluded == {path for path in paths if config.standing(path) != "installed"} != set(paths)
