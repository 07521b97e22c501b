import pytest

from tests.harness import review, rules_of
from tests.render.kustomize.trees import CRD, DEPLOYMENT, overlay, pod_patch, render

FRAGMENT = pod_patch("containers:\n- {name: app, image: web}\n")
PARTIAL_CRD = CRD[: CRD.index("  group:")] + "  conversion: {strategy: Webhook}\n"
STUB_CSV = "apiVersion: operators.coreos.com/v1alpha1\nkind: ClusterServiceVersion\nspec: {install: {strategy: ''}}\n"
WEBHOOK = "apiVersion: admissionregistration.k8s.io/v1beta1\nkind: MutatingWebhookConfiguration\nmetadata: {name: a}\n"


@pytest.mark.parametrize(
    ("path", "text", "is_fragment"),
    [
        ("prod/proxy.yaml", FRAGMENT, True),
        ("patches/proxy.yaml", FRAGMENT, True),
        ("prod/patches/webhook.yaml", PARTIAL_CRD, True),
        ("prod/bases/a.clusterserviceversion.yaml", STUB_CSV, True),
        ("prod/cainjection_patch.yaml", WEBHOOK, True),
        ("prod/dispatch.yaml", WEBHOOK, False),
        ("prod/os-patch.yaml", DEPLOYMENT, False),
        ("prod/crd.yaml", CRD, False),
        ("prod/old.yaml", FRAGMENT.replace("apps/v1", "extensions/v1beta1"), False),
        ("far/away/proxy.yaml", FRAGMENT, False),
    ],
)
def test_what_counts_as_a_fragment(path, text, is_fragment):
    _, new = render(overlay() | {path: text}, overlay())
    assert (path in new.claimed, new.units, new.all_gaps) == (is_fragment, [], [])


def test_a_fragment_that_becomes_whole_is_reviewed_as_new():
    whole = FRAGMENT + "  selector: {matchLabels: {a: b}}\n"
    assert "security/seccomp" in rules_of(review(overlay(extra=whole), overlay(extra=FRAGMENT)))


def test_a_patch_whose_entry_is_removed_in_the_same_change_is_not_judged():
    base = overlay("patches: [{path: extra.yaml}]\n", extra=pod_patch("priority: 1\n"))
    assert rules_of(review(overlay(extra=FRAGMENT), base)) == []
