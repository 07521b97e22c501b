import pytest
import yaml

from tests.harness import review
from tests.operators import HOOK, HOOK_MARKER, HOOKS, OPERATOR, WEBHOOKS, hook_file, hook_manifests

BASE = OPERATOR | WEBHOOKS
OTHER = HOOK_MARKER.replace("vbackup", "vrestore")


def drift(change, base=BASE):
    head = {path: text for path, text in (base | change).items() if text is not None}
    return [finding for finding in review(head, base).findings if finding.rule == "drift/source"]


@pytest.mark.parametrize(
    ("old", "new", "was", "generated"),
    [
        ("create;update", "create;update;delete", "- UPDATE", "- UPDATE\n    - DELETE"),
        ("failurePolicy=fail", "failurePolicy=ignore", "Fail", "Ignore"),
        ("path=/validate", "path=/check", "/validate", "/check"),
        ("groups=data.example.com", "groups=core", "- data.example.com", "- ''"),
        ("groups=data.example.com", 'groups=""', "- data.example.com", "- ''"),
        ("versions=v1,", "versions={v1,v2},", "apiVersions:", "apiVersions:\n    - v2"),
        ("name=", "timeoutSeconds=5,name=", "  sideEffects", "  timeoutSeconds: 5\n  sideEffects"),
        ("name=", "serviceName=hooks,name=", "webhook-service", "hooks"),
    ],
)
def test_an_argument_must_show_in_the_configuration(old, new, was, generated):
    marker = HOOK_MARKER.replace(old, new)
    (finding,) = drift({HOOK: hook_file(marker)})
    assert (finding.location.path, finding.excerpt) == (HOOK, marker)
    changed = {HOOK: hook_file(marker), HOOKS: BASE[HOOKS].replace(was, generated)}
    assert drift(changed) == drift(WEBHOOKS, BASE | changed) == []
    assert len(drift({HOOK: BASE[HOOK]}, BASE | changed)) == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("create;update", "UPDATE;create"),
        ("name=", "reinvocationPolicy=IfNeeded,name="),
        ("failurePolicy=fail", 'failurePolicy=ignore,patch=`{"failurePolicy":"Fail"}`'),
    ],
)
def test_a_marker_that_generates_the_same(old, new):
    assert drift({HOOK: hook_file(HOOK_MARKER.replace(old, new))}) == []


def test_what_was_out_of_step_before_is_not_news():
    base = BASE | {HOOKS: BASE[HOOKS].replace("/validate", "/own")}
    assert drift({HOOK: hook_file(HOOK_MARKER.replace("/validate", "/check"))}, base) == []


def test_a_webhook_that_comes_goes_or_moves():
    added = {"internal/webhook/v1/restore_webhook.go": hook_file(OTHER)}
    assert ["never calls it" in finding.message for finding in drift(added)] == [True]
    assert drift(added | {HOOKS: hook_manifests("vbackup", "vrestore")}) == []
    assert drift({"test/fake_webhook.go": hook_file(OTHER)}) == []
    assert [finding.side for finding in drift({HOOK: hook_file("")})] == ["base"]
    assert drift({HOOK: None, "api/v1/backup_webhook.go": BASE[HOOK]}) == []


def test_a_marker_in_a_doc_comment_needs_an_empty_line():
    (finding,) = drift({HOOK: BASE[HOOK].replace("type", f"{OTHER}type")})
    assert "empty line" in finding.advice


def test_a_fault_in_a_generated_webhook_is_told_on_its_marker():
    change = {path: text.replace("vbackup.kb.io", "vbackup") for path, text in WEBHOOKS.items()}
    (comment,) = review(BASE | change, BASE).comments
    assert (comment.lead.rule, comment.lead.location) == ("object/invalid", (HOOK, 3, 3))
    by_hand = yaml.safe_load(BASE[HOOKS])
    by_hand["webhooks"][0]["timeoutSeconds"] = 60
    (comment,) = review(BASE | {HOOKS: yaml.safe_dump(by_hand), HOOK: BASE[HOOK] + "\n"}, BASE).comments
    assert (comment.lead.location.path, comment.fix) == (HOOKS, ())


def test_a_marker_that_was_never_read_is_told_once_it_is_edited():
    base = BASE | {HOOK: BASE[HOOK].replace("v1\n\n// V", "v1\n// V")}
    (finding,) = drift({HOOK: base[HOOK].replace("create;", "")}, base)
    assert "empty line" in finding.advice


def test_a_url_takes_the_place_of_the_service():
    manifests = yaml.safe_load(BASE[HOOKS])
    manifests["webhooks"][0]["clientConfig"] = {"url": "https://example.com"}
    marker = HOOK_MARKER.replace("path=/validate", 'url="https://example.com",servicePort=9443')
    assert drift({HOOK: hook_file(marker), HOOKS: yaml.safe_dump(manifests)}) == []
