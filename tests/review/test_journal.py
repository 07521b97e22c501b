import pytest

from bot.config import parse_config
from bot.review import fixes, introduced
from bot.review.pipeline import review
from bot.trees.memory import MemoryTree
from rules.engine.finding import Finding
from rules.engine.fix import safe
from rules.engine.registry import all_rules
from rules.lib.yaml.edits import Set
from tests.harness import as_bytes
from tests.samples import deployment, on_host_network, with_fixed_uid

HOST = "security/host-namespaces"
FAULTY = on_host_network()


def told(new, old=None, config="", **options):
    """The decisions, after a check that asking for them changes nothing else."""
    trees = old and MemoryTree(as_bytes(old)), MemoryTree(as_bytes(new))
    report, plain = (review(*trees, parse_config(config.encode()), explain=it, **options) for it in (True, False))
    assert report._replace(decisions=()) == plain
    return "\n".join(" | ".join(decision) for decision in report.decisions)


def test_a_clean_review_has_nothing_to_tell():
    assert told({"a.yaml": FAULTY}) == ""


def test_the_ancestor_that_had_it_is_named():
    assert told({"b.yaml": "# Moved.\n" + on_host_network("site")}, {"a.yaml": FAULTY}) == (
        f"finding dropped | b.yaml:14 {HOST} on Deployment `site` | "
        f"its ancestor in the old tree had it: a.yaml:13 {HOST} on Deployment `web`"
    )


def test_the_ignore_comment_is_named():
    text = f"# manifest-review: ignore[rbac] other\n# manifest-review: ignore[{HOST}] a node agent\n{FAULTY}"
    assert told({"a.yaml": text}).endswith("the ignore comment at a.yaml:2 covers it: a node agent")


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (f"rules: {{{HOST}: off}}", f"not run | {HOST} | the configuration turns it off"),
        ("ignore: [a.yaml]", "not read | a.yaml | the configuration ignores it"),
        ("overrides: [{paths: [a.yaml], rules: {security: off}}]", "turns the rule off for this file"),
        ("rules: {security: warning}", "from error to warning, since the configuration says so"),
        ("testPaths: [a.yaml]", "from error to notice, since `testPaths`"),
    ],
)
def test_the_configuration_is_named(config, expected):
    assert expected in told({"a.yaml": FAULTY}, config=config)


def test_an_unknown_value_is_named():
    text = FAULTY.replace("          allowPrivilegeEscalation: false\n", "          ${MORE}\n")
    assert "encrypted or filled in later" in told({"a.yaml": text})


def test_a_patch_is_unsafe_by_its_rule_or_its_place():
    text = told({"a.yaml": "# Code generated. DO NOT EDIT.\n" + with_fixed_uid()})
    assert "because of its rule: Only if" in text
    assert "because of its place: Only if the change is also made in its source" in text


@pytest.fixture
def propose(monkeypatch):
    """Adds a rule that wants `paused`, and proposes the given edits."""

    def add(*edits):
        def check(snapshot):
            for resource in snapshot.resources:
                if "paused" not in resource.data["spec"]:
                    yield Finding(resource, ("spec",), "Not paused.", fix=safe(edits))

        rules = [all_rules()[HOST], all_rules()[HOST]._replace(id="test/paused", check=check)]
        monkeypatch.setattr(introduced, "rules_for", lambda *_: rules)

    return add


def test_a_patch_that_breaks_a_rule_is_dropped_even_if_that_rule_is_not_selected(propose):
    propose(Set(("spec", "paused"), True), Set(("spec", "template", "spec", "hostPID"), True))
    text = told({"a.yaml": deployment()}, selects="test/paused".__eq__)
    assert text.startswith("patch dropped")
    assert "it brings a new error: a.yaml:" in text
    assert HOST in text


def test_an_unselected_error_that_was_there_does_not_stop_a_patch(propose):
    propose(Set(("spec", "paused"), True))
    assert told({"a.yaml": FAULTY}, selects="test/paused".__eq__) == ""


def test_a_patch_that_does_not_mend_or_is_not_tried_says_so(propose, monkeypatch):
    propose(Set(("spec", "replicas"), 2))
    assert told({"a.yaml": deployment()}).endswith("the finding is still there with it")
    monkeypatch.setattr(fixes, "MOST_ROUNDS", 0)
    assert "its turn did not come" in told({"a.yaml": deployment()})


def test_a_signed_file_says_so(propose):
    propose(Set(("spec", "paused"), True))
    assert "SOPS signs the file" in told({"a.yaml": deployment() + "sops:\n  mac: ENC[AES256_GCM,data:x,type:str]\n"})
