import pytest

from tests.harness import fixed, patch_of, review, rules_of
from tests.rules.upgrade.builders import chart, service, told

ACCOUNT = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: web\n"


def summary(text, path="a.yaml"):
    return [(it.rule, it.severity, it.location.line) for it in review({path: text}).findings]


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        (ACCOUNT + "\tlabels: {}\n", 5, "tab"),
        (ACCOUNT + "  a: b: c\n", 5, "Quote"),
        (ACCOUNT + "<<<<<<< HEAD\na: 1\n", 5, "conflict"),
    ],
)
def test_a_file_that_does_not_parse_is_reported_with_the_likely_cause(text, line, advice):
    (finding,) = review({"a.yaml": text}).findings
    assert (finding.rule, finding.location.line, advice in finding.advice) == ("yaml/invalid", line, True)


def test_an_unquoted_brace_in_a_file_that_was_a_manifest_is_no_template():
    assert rules_of(review({"a.yaml": ACCOUNT + "  note: {{ x }} y\n"}, {"a.yaml": ACCOUNT})) == ["yaml/invalid"]


def test_a_repeated_key_loses_a_value():
    assert summary(ACCOUNT + "  name: api\n") == [("yaml/duplicate-key", "error", 5)]
    assert summary(
        '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"},\n"type": "a",\n"type": "b"}', "a.json"
    ) == [("yaml/duplicate-key", "error", 3)]


def test_a_missing_separator_is_one_finding():
    assert summary(ACCOUNT + ACCOUNT.replace("web", "api")) == [("yaml/duplicate-key", "error", 5)]


def test_an_equal_repeat_is_a_warning_with_a_patch():
    head = {"a.yaml": ACCOUNT + "  name: web\n"}
    (finding,) = review(head).findings
    assert (finding.severity, fixed(head, finding)) == ("warning", {"a.yaml": ACCOUNT})


def test_keys_around_a_merge_are_no_repeats_but_two_merges_are():
    labels = ACCOUNT + "  labels: &l {a: x, b: x}\n  annotations:\n"
    assert summary(labels + "    a: z\n    <<: *l\n    b: z\n") == []
    assert summary(labels + "    <<: *l\n    <<: *l\n") == [("yaml/duplicate-key", "warning", 8)]


def test_no_patch_joins_a_comment_to_the_text_above():
    (finding,) = review({"a.yaml": ACCOUNT + "  selfLink: |\n    text\n  name: web\n    # why\n"}).findings
    assert (finding.rule, patch_of(finding)) == ("yaml/duplicate-key", ())


@pytest.mark.parametrize(
    ("first", "second", "severity"),
    [(1, 1, "notice"), (1, 2, "warning"), ("{}", "{b: 1}", "warning"), ("{b: 1}", "{c: 1}", "error")],
)
def test_a_repeat_in_a_values_file_is_nothing_to_kustomize(first, second, severity):
    [finding] = told(chart(service(), values=f"a: {first}\na: {second}\n"), family="yaml/")

    assert (finding.severity, "kustomize" in finding.message) == (severity, False)
