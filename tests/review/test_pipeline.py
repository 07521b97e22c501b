import json
from textwrap import indent

import pytest
import yaml

from bot.config import Config
from bot.review import pipeline
from bot.review.context import MOST_UNTOUCHED_FILES
from bot.trees.memory import MemoryTree
from bot.trees.tree import MAX_FILE_BYTES
from tests.harness import as_bytes, fixed, review, rules_of, tree
from tests.samples import CONFIG, crd, deployment, on_host_network, with_fixed_uid

UID = with_fixed_uid()
AS_SAVED = {
    "crlf.yaml": UID.replace("\n", "\r\n"),
    "bom.yaml": "\ufeff" + UID,
    "no-final-newline.yml": UID.rstrip(),
    "two-boms.yaml": "\ufeff\ufeff" + UID,
    "list.yaml": yaml.dump({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(UID)]}),
    "typed-list.yaml": "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n-\n" + indent(UID.split("\n", 2)[2], "  "),
    "UPPER.YAML": UID,
    "flow.yaml": yaml.dump(yaml.safe_load(UID), default_flow_style=True),
    "quoted.yaml": yaml.dump(yaml.safe_load(UID), default_style='"'),
    "indented.yaml": "".join(f"  {line}\n" for line in UID.splitlines()),
    "empty-documents.yaml": f"---\n# nothing\n---\n{UID}...\n---\n",
    "pretty.json": json.dumps(yaml.safe_load(UID), indent="\t"),
    "one-line.json": json.dumps(yaml.safe_load(UID)),
    "list.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": [yaml.safe_load(UID)]}, indent=2),
    "डेटा/a b#%{x}.yaml": "# 設定\u2028\n" + UID,
}


@pytest.mark.parametrize("path", AS_SAVED)
def test_a_file_as_people_save_it_gives_the_same_finding_and_a_working_fix(path):
    head = {path: AS_SAVED[path]}
    (finding,) = review(head).findings
    assert (finding.rule, finding.location.path) == ("security/fixed-uid", path)
    assert "runAsUser" in head[path].split("\n")[finding.location.line - 1]
    after = review(fixed(head, finding))
    assert (after.findings, after.skipped) == ([], ())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (UID.encode("utf-16"), "UTF-16"),
        (b"#" * (MAX_FILE_BYTES + 1), "20 MB"),
        (UID + "x: " + "[" * 300 + "]" * 300, "200 levels"),
        ("apiVersion: tool\nmetadata: {name: a}", "no `kind`"),
        ("apiVersion: Tool/V1\nkind: Widget\nmetadata: {name: a}", "malformed `apiVersion`"),
        ("apiVersion: tool/v1\nkind: Widget.\nmetadata: {name: a}", "malformed `kind`"),
    ],
    ids=["UTF-16", "size", "depth", "kind", "odd version", "odd kind"],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_reviewed(content, cause):
    report = review({"odd.yaml": content, "web.yaml": UID})
    assert [(entry.path, cause in entry.reason) for entry in report.skipped] == [("odd.yaml", True)]
    assert (rules_of(report), report.fails) == (["security/fixed-uid"], False)
    assert review({"odd.yaml": content, CONFIG: "failOnSkipped: true"}).fails


def test_what_stood_in_a_file_that_grew_too_large_is_not_removed():
    assert rules_of(review({"crd.yaml": b"#" * (MAX_FILE_BYTES + 1)}, {"crd.yaml": crd("size")})) == []


def test_yaml_that_is_not_kubernetes_is_left_alone():
    snippets = '{\n// Ours.\n"pod": {"body": [\n"apiVersion: v1",\n"kind: Pod"]}}'
    playbook = "- k8s:\n    definition:\n      apiVersion: v1\n      kind: Pod\n\tbroken: yes\n"
    report = review(
        {
            "play.yml": playbook,
            "ci.yml": "on: push\non: pull_request\n",
            "data.json": "{oops",
            "snippets.json": snippets,
        }
    )
    assert (report.findings, report.skipped) == ([], ())


@pytest.mark.parametrize(
    ("config", "severities", "fails"),
    [
        ("", ["warning"], False),
        ("failOn: warning", ["warning"], True),
        ("rules: {security/fixed-uid: error}", ["error"], True),
        ("rules: {security/fixed-uid: error}\nfailOn: never", ["error"], False),
        ("rules: {security: off}", [], False),
        ("rules: {security: off, security/fixed-uid: notice}", ["notice"], False),
        ("ignore: [deploy/]", [], False),
        ("ignore: ['deploy/*', '!deploy/a.yaml']", ["warning"], False),
        ("overrides: [{paths: ['deploy/**'], openshift: true}]", ["error"], True),
        ("overrides: [{paths: ['other/**'], openshift: true}]", ["warning"], False),
        ("rules: {security/fixed-uid: error}\noverrides: [{paths: [a.yaml], rules: {security: off}}]", [], False),
        ("rules: {security: off}\noverrides: [{paths: [a.yaml], rules: {security: notice}}]", ["notice"], False),
    ],
)
def test_configuration(config, severities, fails):
    report = review({"deploy/a.yaml": UID, CONFIG: config})
    assert ([finding.severity for finding in report.findings], report.fails) == (severities, fails)


def test_a_change_that_breaks_the_configuration_fails():
    report = pipeline.review(tree({}), tree({CONFIG: "failon: never\n"}), Config())
    assert (report.changes_config, report.fails) == (True, True)
    assert "did you mean `failOn`" in report.config_problem


def test_copies_of_a_crd_share_a_comment_and_keep_their_findings():
    paths = ["chart/crds/a.yaml", "config/crd/a.yaml"]
    report = review(dict.fromkeys(paths, crd("size")), dict.fromkeys(paths, crd("size", "tier")))
    (comment,) = report.comments
    assert (comment.lead.location.path, [finding.location.path for finding in report.findings]) == (paths[1], paths)


def test_twins_that_are_written_by_hand_each_get_their_own_comment():
    assert len(review({"prod/a.yaml": UID, "staging/a.yaml": UID}).comments) == 2


def test_errors_come_first():
    report = review({"a.yaml": UID, "z.yaml": on_host_network()})
    assert [comment.lead.severity for comment in report.comments] == ["error", "warning"]


def test_reading_follows_the_change_and_not_the_repository():
    batches = []

    class Counting(MemoryTree):
        def read(self, paths):
            batches.append(len(paths))
            return super().read(paths)

    base = as_bytes({f"apps/{index}/a.yaml": deployment(f"web{index}") for index in range(2000)})
    report = pipeline.review(Counting(base), Counting(base | as_bytes({"apps/7/a.yaml": UID})), Config())
    assert rules_of(report) == ["security/fixed-uid"]
    assert batches == [1, 1, MOST_UNTOUCHED_FILES]


@pytest.mark.parametrize(
    ("path", "is_reviewed"),
    [
        ("tests/e2e/smoke/02-assert.yaml", False),
        ("tests/e2e-upgrade/01-errors.yaml", False),
        ("test/chainsaw/pod-assert.yaml", False),
        ("tests/e2e/smoke/01-install.yaml", True),
        ("deploy/custom-errors.yaml", True),
    ],
)
def test_what_an_end_to_end_test_only_matches_is_no_manifest(path, is_reviewed):
    assert bool(review({path: on_host_network()}).findings) == is_reviewed


@pytest.mark.parametrize(
    ("path", "config", "is_test"),
    [
        ("tests/e2e/install.yaml", "", True),
        ("internal/testdata/a.yaml", "", True),
        ("test/e2e-upgrade/a.yaml", "", True),
        ("smoke-tests/a.yaml", "", True),
        ("charts/helm-tests/a.yaml", "", True),
        ("apps/load-tests/a.yaml", "", False),
        ("overlays/test/a.yaml", "", False),
        ("chart/templates/tests/a.yaml", "", False),
        ("tests/a.yaml", "testPaths: []", False),
        ("hack/a.yaml", "testPaths: [hack/]", True),
    ],
)
def test_a_test_fixture_gets_only_a_quiet_notice(path, config, is_test):
    (comment,) = review({path: on_host_network(), CONFIG: config}).comments
    assert (comment.lead.severity, comment.is_quiet) == ("notice" if is_test else "error", is_test)


def test_lines_that_end_in_a_carriage_return_alone_are_read():
    assert rules_of(review({"a.yaml": UID.replace("\n", "\r")})) == ["security/fixed-uid"]


@pytest.mark.parametrize(
    ("version", "rules"), [("db.example.com/preview", []), ("networking.k8s.io/one", ["object/unknown-kind"])]
)
def test_a_custom_version_may_be_any_word(version, rules):
    content = f"apiVersion: {version}\nkind: Ingress\nmetadata: {{name: a}}\nspec: {{}}\n"

    assert rules_of(review({"web.yaml": f"{UID}---\n{content}"}, {"web.yaml": UID})) == rules
