import os
from random import Random

import pytest

from bot.review.ignores import ignores_in
from rules.lib.yaml.text import TextFile
from tests.harness import review, rules_of
from tests.samples import crd, deployment, on_host_network

IGNORE = "# manifest-review: ignore[security/host-namespaces] the agent needs it"
FAULTY = on_host_network()


@pytest.mark.parametrize(
    "text",
    [
        deployment(pod=f"hostNetwork: true  {IGNORE}\n"),
        deployment(pod=f"{IGNORE}\n# more words\nhostNetwork: true\n"),
        FAULTY.replace("  template:\n", f"  template:  {IGNORE}\n"),
        FAULTY.replace("\nspec:\n", f"\n{IGNORE}\nspec:\n"),
        f"{IGNORE}\n{FAULTY}",
        deployment(pod=f"hostNetwork: true  {IGNORE}\n").replace("\nspec:", "\nspec: # was: >"),
        f"{IGNORE}\n---\n{FAULTY}",
        f"---  {IGNORE}\n{FAULTY}",
        f"\ufeff{IGNORE}\n{FAULTY}".replace("\n", "\r\n"),
        f"# manifest-review: ignore[rbac/wildcard, security]\n{FAULTY}",
    ],
)
def test_a_comment_on_or_above_a_node_silences_all_under_it(text):
    assert rules_of(review({"a.yaml": text})) == []


@pytest.mark.parametrize(
    "text",
    [
        deployment(pod=f"hostNetwork: true\n{IGNORE}\n"),
        deployment(pod=f"dnsPolicy: Default  {IGNORE}\nhostNetwork: true\n"),
        deployment(pod="hostNetwork: true  # manifest-review: ignore[security/privileged]\n"),
        deployment(pod=f"schedulerName: |\n  {IGNORE}\nhostNetwork: true\n"),
        FAULTY.replace("\nmetadata:\n", f"\n{IGNORE}\nmetadata:\n"),
        f"{IGNORE}\n{deployment('api')}---\n{FAULTY}",
    ],
)
def test_a_comment_elsewhere_silences_nothing(text):
    assert rules_of(review({"a.yaml": text})) == ["security/host-namespaces"]


def test_the_words_inside_a_string_are_no_comment():
    assert ignores_in(TextFile("a.yaml", f'note: "see {IGNORE}"\nlist:\n- |\n  {IGNORE}\n')) == []


def test_a_comment_on_a_list_item_leaves_the_next_item_alone():
    (ignore,) = ignores_in(TextFile("a.yaml", f"volumes:\n{IGNORE}\n- name: a\n  hostPath: {{}}\n- name: b\n"))
    assert (ignore.first, ignore.last) == (2, 4)


def test_a_deletion_is_excused_on_the_node_that_held_it():
    excused = crd("size").replace(
        "          spec:\n", "          spec:  # manifest-review: ignore[crd/field-removed]\n"
    )
    assert rules_of(review({"crd.yaml": crd("size")}, {"crd.yaml": crd("size", "tier")})) == ["crd/field-removed"]
    assert rules_of(review({"crd.yaml": excused}, {"crd.yaml": crd("size", "tier")})) == []


def test_the_report_names_the_comments_that_a_change_adds():
    old = f"{IGNORE}\n{FAULTY}"
    report = review({"a.yaml": "\n" + old, "b.yaml": deployment(pod=f"hostPID: true  {IGNORE}\n")}, {"a.yaml": old})
    assert [tuple(added) for added in report.added_ignores] == [
        (("b.yaml", 13, 13), ("security/host-namespaces",), "the agent needs it")
    ]


def test_random_text_gives_only_ranges_that_hold_their_comment():
    pieces = [IGNORE, "\n", "\n", "\r\n", "  ", "- ", "a:", " |", '"', "'", "---", "{{", "#", "\t", "[", "]"]
    checked = 0
    for seed in range(int(os.environ.get("TRIALS", "500"))):
        random = Random(seed)
        for ignore in ignores_in(TextFile("a.yaml", "".join(random.choices(pieces, k=25)))):
            assert ignore.first <= ignore.line <= ignore.last, seed
            checked += 1
    assert checked > 50
