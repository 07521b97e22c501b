"""The App fails what `check` fails, whatever the changed file is called."""

import pytest

from bot.config import CONFIG_PATH, parse_config
from bot.github.reading.reach import _matches_helm_values
from bot.review.pipeline import review
from bot.trees.git import CommitTree
from tests.fake_github.git import Link
from tests.programs import require
from tests.render.installers.trees import CHART, application, source
from tests.samples import deployment, on_host_network

PLUGIN = "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: more}\nfiles: [../../etc/more.ini]\n"
BASE = {
    "README.md": "Hello\n",
    "main.go": "package main\n",
    "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "app/templates/NOTES.txt": "Hello\n",
    "app/templates/web.tmpl": deployment(),
    "app/templates/other.yaml": '{{ .Files.Get "parts/other.txt" }}',
    "app/templates/linked.yaml": Link("../../shared/linked.txt"),
    "app/parts/other.txt": deployment("other"),
    "shared/linked.txt": deployment("linked"),
    "deploy/prod/kustomization.yaml": """\
# See main.go.
configMapGenerator:
- name: settings
  files: [app.conf, key=../../etc/far away.conf]
generators:
- more.yaml
resources: [web]
""",
    "deploy/prod/more.yaml": PLUGIN,
    "deploy/prod/web": deployment(),
    "deploy/prod/app.conf": "a\n",
    "etc/far away.conf": "b\n",
    "etc/more.ini": "c\n",
    "clusters/web.yaml": application(source(helm={"valueFiles": ["/live/web.conf"]})),
    "live/web.conf": "hostPID: false\n",
    **CHART,
}
BREAKS = [
    {"app/templates/NOTES.txt": "{{ .Values.no.such }}"},
    {"app/templates/web.tmpl": on_host_network()},
    {"app/parts/other.txt": on_host_network("other")},
    {"shared/linked.txt": on_host_network("linked")},
    {"deploy/prod/web": on_host_network()},
    {"deploy/prod/app.conf": None},
    {"etc/far away.conf": None},
    {"etc/more.ini": None},
    {"live/web.conf": "hostPID: true\n"},
]


async def test_a_break_in_any_file_that_a_unit_reads_fails_the_check(github, server):
    require("helm"), require("kustomize")
    repository = github.create_repository("acme/operator", BASE)
    pulls = [repository.open_pull(change) for change in BREAKS]
    await github.deliver()
    await server.until_done(len(pulls))
    for change, pull in zip(BREAKS, pulls, strict=True):
        old, new = (CommitTree(repository.git.repo.path, sha) for sha in (repository.tip(), pull.head))
        assert review(old, new, parse_config(b"", CONFIG_PATH)).fails, change
        assert (pull.check_runs[0].conclusion, len(pull.reviews)) == ("failure", 1), change


async def test_a_change_that_no_unit_reads_takes_at_most_six_calls(github, server):
    overlays = {f"envs/{index}/kustomization.yaml": f"namespace: n{index}\n" for index in range(300)}
    files = BASE | overlays | {"deploy/prod/kustomization.yaml": "# See main.go.\nresources: [web]\n"}
    del files["clusters/web.yaml"]
    pull = github.create_repository("acme/operator", files).open_pull({"main.go": "", "README.md": "Hi"})
    await github.deliver()
    await server.until_done(1)
    assert pull.check_runs[0].conclusion == "success"
    assert sum(call.installation is not None for call in github.calls) <= 6


@pytest.mark.parametrize(
    ("entry", "is_named"),
    [("envs/*/web.*", True), ("envs/**", True), ("envs/a/we[ab].conf", True), ("envs/*.ini", False)],
)
def test_a_glob_in_helm_values_reaches_a_file_of_any_name(entry, is_named):
    config = f"helm:\n  values:\n    app:\n    - {entry}\n".encode()
    assert _matches_helm_values(["envs/a/web.conf"], config) == is_named
