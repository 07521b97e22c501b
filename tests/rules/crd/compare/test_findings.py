"""Pairing, versions, webhooks and copies, through the whole review."""

import pytest
import yaml

from bot.config import CONFIG_PATH
from tests.apiserver import unique_group
from tests.harness import fixed, review
from tests.rules.crd.builders import NAME, PATH, comparisons, crd, field, summary, version

TEAM = "properties: {team: {type: string}}"
BOTH = "properties: {owner: {type: string}, team: {type: string}}"
WEBHOOK = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": {"url": "https://a"}}}
DIVERGED = crd(version(), version(TEAM, "v2"))
PATCH = f"""\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {NAME}}}
spec: {{conversion: {{strategy: Webhook}}}}
"""
CSV = f"""\
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {{name: queue.v1.0.0}}
spec: {{webhookdefinitions: [{{type: ConversionWebhook, conversionCRDs: [{NAME}]}}]}}
"""
NO_RENDERING = {CONFIG_PATH: "render: false"}


def between(old, new, release=None, **beside):
    released = None if release is None else {PATH: release}
    return comparisons(review({PATH: new, **beside}, {PATH: old, **beside}, released))


def test_moved_crd_is_compared_with_its_old_self():
    report = review({"new/crd.yaml": crd(version(TEAM))}, {PATH: crd()})

    assert summary(comparisons(report)) == [("field-removed", "error")]


def test_copies_are_paired_by_their_file():
    base = {"a/1.0.0/crd.yaml": crd(), "a/2.0.0/crd.yaml": crd(version(TEAM))}

    assert comparisons(review({path: f"# Edited.\n{text}" for path, text in base.items()}, base)) == []


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        ({}, [("removed", "error")]),
        ({"crds/patch.yaml": PATCH}, [("removed", "error")]),
        ({"install/all.yaml": crd()}, []),
        ({"releases/v0.1.0/all.yaml": crd(), "deploy/all-0.1.0.yaml": crd()}, [("removed", "error")]),
        ({"test/testdata/crd.yaml": crd()}, [("removed", "error")]),
        ({"chart/templates/crd.yaml": "{{- if .Values.crds }}\n" + crd() + "{{- end }}\n"}, []),
    ],
)
def test_crd_is_removed_only_when_no_copy_is_left(left, expected):
    assert summary(comparisons(review(left, {PATH: crd(), **left}))) == expected


def test_one_comment_and_one_patch_for_all_versions_and_copies():
    old, new = (crd(version(spec), version(spec, "v2")) for spec in (BOTH, TEAM))
    base, head = ({"config/crd/queue.yaml": text, "deploy/queue.yaml": text} for text in (old, new))

    [comment] = review(head, base).comments

    assert (len(comment.findings), len(comment.copies)) == (1, 3)
    assert {found.location.path for found in review(fixed(head, comment), base).findings} == {"deploy/queue.yaml"}


@pytest.mark.parametrize("annotations", [None, {"controller-gen.kubebuilder.io/version": "v0.19.0"}])
def test_marker_is_named_only_in_a_generated_crd(annotations):
    old, new = (crd(version(field(f"type: string, enum: {e}")), annotations=annotations) for e in ("[A, b-c]", "[A]"))

    [finding] = between(old, new)

    assert ("`+kubebuilder:validation:Enum`" in finding.advice) == ("Go types" in finding.advice) == bool(annotations)
    assert finding.source_line == ('// +kubebuilder:validation:Enum=A;"b-c"' if annotations else "")


@pytest.mark.parametrize(
    ("old_version", "expected"),
    [
        ({}, ("served-version-removed", "error")),
        ({"deprecated": True}, ("served-version-removed", "notice")),
        ({"served": False}, ("stored-version-removed", "notice")),
    ],
)
def test_deleted_version(old_version, expected):
    assert summary(between(crd(version(), version(name="v2", **old_version)), crd())) == [expected]


def test_patch_keeps_the_old_storage_version():
    base, head = {PATH: crd()}, {PATH: crd(version(name="v2", storage=True))}
    [finding] = review(head, base).findings

    assert review(fixed(head, finding), base).findings == []


@pytest.mark.parametrize(
    "new",
    [
        crd(version(name="v2", storage=True)),
        crd(scope="Cluster"),
        crd(names={"kind": "Other", "plural": "queues"}),
    ],
)
def test_refused_update_is_quoted_as_the_server_words_it(apiserver, new):
    group = unique_group()
    old, new = (text.replace("example.com", group) for text in (crd(), new))
    apiserver.install(yaml.safe_load(old))

    [finding] = between(old, new)

    assert finding.error.partition("is invalid: ")[2] in apiserver.replace(yaml.safe_load(new), dry_run=True).causes


def test_field_that_the_new_storage_version_lacks_has_a_witness():
    new = crd(version(BOTH, storage=False), version(TEAM, "v2", storage=True))

    [finding] = between(crd(version(BOTH)), new)

    assert (finding.rule, finding.severity) == ("crd/versions-incompatible", "error")
    assert finding.witness.resource["spec"] == {"owner": "example"}


def test_old_difference_between_versions_is_not_news():
    assert between(DIVERGED, f"# Edited.\n{DIVERGED}") == []


def test_dropping_the_webhook_makes_versions_incompatible():
    findings = between(crd(version(), version(TEAM, "v2"), conversion=WEBHOOK), DIVERGED)

    assert {finding.rule for finding in findings} == {"crd/versions-incompatible"}


@pytest.mark.parametrize(
    ("beside", "converts"),
    [
        ({"crds/kustomization.yaml": "patches: [{path: p/hook.yaml}]", "crds/p/hook.yaml": PATCH}, True),
        ({"crds/kustomization.yaml": "patchesStrategicMerge: [hook.yaml]", "crds/hook.yaml": PATCH}, True),
        ({"crds/kustomization.yaml": "patches: []\n#- path: hook.yaml", "crds/hook.yaml": PATCH}, False),
        (
            {
                "kustomization.yaml": "patches: [{target: {name: 'queues.*'},"
                " patch: '[{op: add, path: /spec/conversion, value: {strategy: Webhook}}]'}]"
            },
            True,
        ),
        ({"bundle/queue.clusterserviceversion.yaml": CSV}, True),
        ({"test/queue.clusterserviceversion.yaml": CSV}, False),
        ({"install/all.yaml": crd(conversion=WEBHOOK)}, True),
        ({"releases/v0.1.0/all.yaml": crd(conversion=WEBHOOK)}, False),
        ({"test/testdata/crd.yaml": crd(conversion=WEBHOOK)}, False),
        ({"bundle/queue.clusterserviceversion.yaml": CSV.replace("[queues", "[others")}, False),
    ],
)
def test_webhook_counts_wherever_it_is_declared(beside, converts):
    assert (between(crd(), DIVERGED, **beside, **NO_RENDERING) == []) == converts


def test_a_type_that_is_embedded_twice_gets_one_comment_for_all_its_new_constraints():
    def embedded(path):
        source = f"{{type: object, properties: {{source: {{type: object, properties: {{path: {{{path}}}}}}}}}}}"
        return {PATH: crd(version(f"properties: {{one: {source}, other: {source}}}"))}

    (comment,) = review(embedded("type: string, maxLength: 9, pattern: ^a"), embedded("type: string")).comments
    assert (len(comment.findings), len(comment.copies)) == (2, 2)


def test_a_default_of_the_empty_string_is_a_notice():
    base, head = ({PATH: crd(version(field(schema)))} for schema in ("type: string", "type: string, default: ''"))
    assert [(it.rule, it.severity) for it in review(head, base).findings] == [("crd/default-changed", "notice")]


@pytest.mark.parametrize("change", ["deleted", "unserved", "no CRD"])
def test_version_that_is_gone_has_a_witness(change):
    needy = f"{TEAM}, required: [team]"
    versions = [version(needy), version(needy, "v2")]
    for each in versions:
        each["schema"]["openAPIV3Schema"]["required"] = ["spec"]
    new = {"deleted": crd(versions[0]), "unserved": crd(versions[0], versions[1] | {"served": False}), "no CRD": ""}

    [finding] = between(crd(*versions), new[change])

    api_version = "example.com/v1" if change == "no CRD" else "example.com/v2"
    resource = finding.witness.resource
    assert (resource["apiVersion"], resource["spec"]) == (api_version, {"team": "example"})
    assert finding.error == f'no matches for kind "Queue" in version "{api_version}"'


def test_patch_restores_the_default_of_a_required_field():
    base, head = (
        {PATH: crd(version(f"{field(schema)}, required: [x]"))}
        for schema in ("type: string, default: a", "type: string")
    )
    [finding] = review(head, base).findings

    assert fixed(head, finding) == base


def test_a_catalog_may_drop_an_old_release():
    kept = {"catalog/2.0.0/crd.yaml": crd()}

    assert review(kept, {"catalog/1.0.0/crd.yaml": crd(), **kept}).findings == []


@pytest.mark.parametrize(("beside", "severity"), [({}, "error"), ({"api/v1/queue_conversion.go": ""}, "warning")])
def test_storage_moves_between_versions_that_always_differed(beside, severity):
    old, new = (crd(version(BOTH, storage=is_old), version(TEAM, "v2", storage=not is_old)) for is_old in (True, False))

    assert summary(between(old, new, **beside)) == [("versions-incompatible", severity)]


def test_different_losses_in_two_versions_are_told_apart():
    def with_enums(*enums):
        return {PATH: crd(*(version(field(f"type: string, enum: {e}"), f"v{n}") for n, e in enumerate(enums, 1)))}

    assert len(review(with_enums("[a, b]", "[a, c]"), with_enums("[a, b, c]", "[a, b, c]")).comments) == 2


def test_a_storage_version_that_empties_free_form_objects_loses_data():
    free, emptying = (
        field(f"type: object, {it}: true") for it in ("x-kubernetes-preserve-unknown-fields", "additionalProperties")
    )

    [finding] = between(crd(version(free)), crd(version(free, storage=False), version(emptying, "v2", storage=True)))

    assert (finding.rule, finding.severity) == ("crd/versions-incompatible", "error")
    assert [list(value) != [] for value in finding.witness.resource["spec"]["x"].values()] == [True]


@pytest.mark.parametrize(("lagging", "severity"), [("", "warning"), ("a", "warning"), ("ab", "notice")])
def test_a_new_field_beside_a_version_that_lags_already(lagging, severity):
    def with_fields(names):
        fields = ", ".join(f"{name}: {{type: string}}" for name in ("owner", *names))
        return crd(version(f"properties: {{{fields}}}"), version(name="v1alpha1"))

    assert summary(between(with_fields(lagging), with_fields(lagging + "z"))) == [("versions-incompatible", severity)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [("Strategy: apiextensionsv1.WebhookConverter,", []), ("// none", [("versions-incompatible", "error")])],
)
def test_a_conversion_that_the_operator_sets_while_it_runs(code, expected):
    new = crd(version(storage=False), version(TEAM, "v2", storage=True))

    assert summary(between(crd(), new, **{"internal/webhook_setup.go": code})) == expected
