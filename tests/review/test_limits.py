"""What a search did not reach is not thereby absent."""

import pytest

from bot.config import CONFIG_PATH, parse_config
from bot.review import context, pipeline, snapshots, text_search
from bot.trees.tree import MAX_FILE_BYTES
from tests.harness import review, rules_of, tree
from tests.rules.crd.builders import PATH, comparisons, crd, summary, version
from tests.rules.crd.compare.test_findings import CSV, DIVERGED
from tests.samples import deployment, with_fixed_uid

OLD = crd(version("properties: {owner: {type: string}, team: {type: string}}"))
NEW = crd(version("properties: {team: {type: string}}"))
# They have telling names, and so are read before any other file.
CROWD = {f"config/crd/queues-{number}.yaml": f"# {number}\n" for number in range(300)}
FAR = "z/z/z/all.yaml"
QUEUE = "apiVersion: example.com/v1\nkind: Queue\nmetadata: {name: a}\nspec: {owner: %s}\n"
GRANT = """\
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:nonroot-v2"}
subjects: [{kind: ServiceAccount, name: web}]
"""
ROLE = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: a}\nrules: %s\n"


@pytest.fixture
def _low_limit(monkeypatch):
    monkeypatch.setattr(context, "MOST_FILES_WIDENED", 150)
    monkeypatch.setattr(context, "MOST_HINTED_FILES", 150)


def outcome(report):
    return summary(comparisons(report)), sorted({entry.path for entry in report.skipped})


@pytest.mark.parametrize(
    ("release", "severity"),
    [
        (CROWD | {FAR: OLD}, "error"),
        (CROWD | {FAR: NEW}, "notice"),
        (CROWD, "notice"),
        (CROWD | {"test/crd/queues.yaml": NEW, FAR: OLD}, "error"),
        ({"all.yaml": "#" * (MAX_FILE_BYTES + 1)}, "error"),
    ],
    ids=["far", "far and without the field", "absent", "behind a stub", "unreadable"],
)
def test_only_a_crd_that_is_absent_from_the_release_is_unreleased(release, severity):
    assert outcome(review({PATH: NEW}, {PATH: OLD}, release)) == ([("field-removed", severity)], [])


def test_the_release_may_have_had_the_crd_outside_todays_project():
    project = {"operator/go.mod": ""}
    report = review(project | {"operator/crd.yaml": NEW}, project | {"operator/crd.yaml": OLD}, project | {FAR: OLD})
    assert outcome(report) == ([("field-removed", "error")], [])


@pytest.mark.usefixtures("_low_limit")
def test_a_release_that_is_too_large_to_search_excuses_nothing():
    assert outcome(review({PATH: NEW}, {PATH: OLD}, CROWD)) == ([("field-removed", "error")], [])


@pytest.mark.parametrize(("beside", "findings"), [({FAR: OLD}, []), ({}, [("removed", "error")])])
def test_a_far_copy_keeps_a_crd(beside, findings):
    assert outcome(review(CROWD | beside, CROWD | beside | {PATH: OLD})) == (findings, [])


@pytest.mark.usefixtures("_low_limit")
def test_a_copy_that_may_lie_past_the_limit_is_told():
    assert outcome(review(CROWD, CROWD | {PATH: OLD})) == ([], [PATH])


@pytest.mark.parametrize(
    ("most", "beside", "expected"),
    [
        (3000, {}, ([("versions-incompatible", "error")], [])),
        (3000, {FAR: CSV}, ([], [])),
        (150, {FAR: CSV}, ([], [PATH])),
    ],
)
def test_only_a_webhook_that_is_absent_grounds_an_error(monkeypatch, most, beside, expected):
    monkeypatch.setattr(context, "MOST_FILES_WIDENED", most)
    assert outcome(review(CROWD | beside | {PATH: DIVERGED}, CROWD | beside | {PATH: crd()})) == expected


def test_a_resource_is_held_against_a_far_crd():
    base = CROWD | {FAR: OLD}
    assert rules_of(review(base | {"queue.yaml": QUEUE % "1"}, base)) == ["crd/resource-invalid"]


@pytest.mark.usefixtures("_low_limit")
def test_a_resource_whose_crd_may_lie_past_the_limit_is_told():
    assert outcome(review(CROWD | {"queue.yaml": QUEUE % "1"}, CROWD)) == ([], ["queue.yaml"])


def test_a_far_resource_is_held_against_a_changed_crd():
    beside = CROWD | {FAR: QUEUE % "ada"}
    assert "crd/resource-invalid" in rules_of(review(beside | {PATH: NEW}, beside | {PATH: OLD}))


@pytest.mark.parametrize(("beside", "rules"), [({FAR: OLD}, []), ({}, ["rbac/wildcard"])])
def test_a_far_crd_makes_its_group_the_projects_own(beside, rules):
    rule = '[{apiGroups: [example.com], resources: ["*"], verbs: ["*"]}]'
    assert rules_of(review(CROWD | beside | {"role.yaml": ROLE % rule}, CROWD | beside)) == rules


@pytest.mark.parametrize(
    ("most", "beside", "severities", "skipped"),
    [(3000, {}, ["error"], []), (3000, {FAR: GRANT}, [], []), (150, {FAR: GRANT}, ["warning"], ["web.yaml"])],
)
def test_only_an_scc_that_is_absent_grounds_an_error(monkeypatch, most, beside, severities, skipped):
    monkeypatch.setattr(context, "MOST_HINTED_FILES", most)
    base = CROWD | beside | {CONFIG_PATH: "openshift: true"}
    report = review(base | {"web.yaml": with_fixed_uid()}, base)
    assert ([each.severity for each in report.findings], outcome(report)[1]) == (severities, skipped)


def test_a_large_project_is_searched_for_an_scc_under_telling_names_only():
    base = {f"apps/{number}.yaml": "" for number in range(context.MOST_FILES_WIDENED + 1)}
    base[CONFIG_PATH] = "openshift: true"
    report = review(base | {"web.yaml": with_fixed_uid()}, base)
    assert ([each.severity for each in report.findings], len(report.skipped)) == (["error"], 1)
    base["z/z/z/scc.yaml"] = GRANT
    assert not review(base | {"web.yaml": with_fixed_uid()}, base).findings


def test_neighbours_past_the_limit_are_told(monkeypatch):
    monkeypatch.setattr(snapshots, "MOST_NEIGHBOURS", 10)
    path, rule = "config/crd/role.yaml", '[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]'
    report = review(CROWD | {path: ROLE % rule}, CROWD | {path: ROLE % "[]"})
    assert [entry.path for entry in report.skipped] == [path]


LARGE = {f"apps/{number}/app.yaml": f"# {number}\n" for number in range(context.SMALL_PROJECT + 1)}


def test_a_large_project_is_searched_under_any_name_for_a_crd_and_for_its_resources():
    base = LARGE | {FAR: OLD}
    assert rules_of(review(base | {"queue.yaml": QUEUE % "1"}, base)) == ["crd/resource-invalid"]
    base = LARGE | {FAR: QUEUE % "ann"}
    assert "crd/resource-invalid" in rules_of(review(base | {PATH: NEW}, base | {PATH: OLD}))


@pytest.mark.parametrize(
    ("beside", "head", "skipped"),
    [(LARGE, with_fixed_uid(), ["web.yaml"]), (LARGE, deployment(), []), (CROWD, with_fixed_uid(), [])],
    ids=["a verdict hangs on it", "no finding", "all was read"],
)
def test_a_search_by_name_is_told_where_it_may_have_changed_a_verdict(beside, head, skipped):
    assert [entry.path for entry in review(beside | {"web.yaml": head}, beside).skipped] == skipped


RESTRICTED = (
    "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: %s}}\n"
)
WEB = with_fixed_uid()


def both_ways(head, base):
    """As the App reviews, and as `check` does."""
    config = parse_config(head.get(CONFIG_PATH, "").encode())
    return [pipeline.review(tree(base), tree(head), config, is_local=is_local) for is_local in (False, True)]


def test_check_finds_a_grant_under_any_name_and_both_say_how_they_looked():
    base = LARGE | {FAR: GRANT, CONFIG_PATH: "openshift: true\n"}
    by_name, by_text = both_ways(base | {"web.yaml": WEB}, base)
    assert (rules_of(by_name), [entry.path for entry in by_name.skipped]) == (["security/fixed-uid"], ["web.yaml"])
    assert [note.split(" in ")[1] for note in by_name.notes] == [
        "403 files whose names do not tell. `manifest-review check` searches their text."
    ]
    assert (rules_of(by_text), by_text.skipped) == ([], ())
    assert [f"`{FAR}`" in note and "the App" in note for note in by_text.notes] == [True]


def test_check_finds_a_namespace_under_any_name_and_says_nothing_where_there_is_none():
    pod = {"web.yaml": deployment().replace("metadata:\n", "metadata:\n  namespace: shop\n", 1)}
    pod["web.yaml"] = pod["web.yaml"].replace("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true")
    base = LARGE | {FAR: RESTRICTED % "restricted"}
    by_name, by_text = both_ways(base | pod, base)
    assert (by_name.fails, by_text.fails) == (False, True)
    assert by_name.notes
    _, by_text = both_ways(LARGE | pod, LARGE)
    assert (by_text.notes, by_text.skipped) == ((), ())


def test_a_text_search_that_stops_at_its_limit_says_so(monkeypatch):
    monkeypatch.setattr(text_search, "MOST_BYTES_SEARCHED", 100)
    base = LARGE | {FAR: GRANT, CONFIG_PATH: "openshift: true\n"}
    _, by_text = both_ways(base | {"web.yaml": WEB}, base)
    assert [entry.path for entry in by_text.skipped] == ["web.yaml"]
    assert ["were not sought" in note for note in by_text.notes] == [True]
