"""A finding in a generated file is told, excused and mended where it is written."""

import pytest
import yaml

from tests.harness import fixed, patch_of, review, tier_of
from tests.operators import (
    BUNDLE,
    BUNDLED_CRD,
    CONTROLLER,
    CRD,
    CSV,
    OPERATOR,
    ROLE,
    TYPES,
    controller,
    crd,
    csv,
    grant,
    role,
    types,
)
from tests.programs import require

STRING, NAME = {"type": "string"}, 'Name string `json:"name,omitempty"`'
V = "// +kubebuilder:validation:"
IGNORE = "// +manifest-review:ignore[crd/] nobody uses it"


def generated(fields, schema, more="", **keywords):
    text = crd({"name": schema} if schema else None, **keywords)
    return OPERATOR | BUNDLE | {TYPES: types(fields, more), CRD: text, BUNDLED_CRD: text}


PLAIN = generated(NAME, STRING)
SHORT = generated(f"{V}MaxLength=3\n{NAME}", STRING | {"maxLength": 3})


@pytest.mark.parametrize(
    ("base", "head", "line"),
    [
        (PLAIN, generated('Name string `json:"name"`', STRING, required=["name"]), 'Name string `json:"name"`'),
        (PLAIN, SHORT, V + "MaxLength=3"),
        (generated(f"{V}MaxLength=9\n{NAME}", STRING | {"maxLength": 9}), SHORT, V + "MaxLength=3"),
        (
            generated(f"{V}Enum=a;b\n{NAME}", STRING | {"enum": ["a", "b"]}),
            generated(f"{V}Enum=a\n{NAME}", STRING | {"enum": ["a"]}),
            V + "Enum=",
        ),
        (PLAIN, generated(NAME.replace("string", "bool"), {"type": "boolean"}), "Name bool"),
        (PLAIN, generated("", None), NAME),
    ],
)
def test_a_break_is_one_comment_on_its_go_line_whose_patch_undoes_it(base, head, line):
    (comment,) = review(head, base).comments
    assert (comment.lead.location.path, tier_of(comment)) == (TYPES, "unsafe")
    assert line in comment.lead.excerpt
    assert CRD in comment.lead.advice
    assert "+kubebuilder" not in comment.lead.advice
    assert [copy.location.path for copy in comment.copies] == [BUNDLED_CRD]
    patched = fixed(head, comment)
    assert patched[TYPES].split() == base[TYPES].split()
    assert patched | {TYPES: ""} == head | {TYPES: ""}


def test_a_required_marker_is_turned_and_line_ends_are_kept():
    head = generated(f"{V}Required\n{NAME}", STRING, required=["name"])
    head[TYPES] = head[TYPES].replace("\n", "\r\n")
    (comment,) = review(head, PLAIN).comments
    assert fixed(head, comment)[TYPES] == head[TYPES].replace("Required", "Optional")


def test_fingerprints_are_those_of_the_generated_files():
    def fingerprints(without):
        head, base = ({path: it for path, it in side.items() if path not in without} for side in (SHORT, PLAIN))
        return {finding.fingerprint: finding.location.path for finding in review(head, base).findings}

    assert fingerprints(()).keys() == fingerprints([TYPES]).keys()
    assert TYPES in fingerprints(()).values()


def test_a_type_that_two_kinds_hold_is_one_comment():
    def with_restore(files):
        restore = "package v1\n\n" + types().partition("}\n")[2].replace("type Backup", "type Restore")
        return files | {
            "api/v1/restore_types.go": restore,
            "config/crd/bases/restores.yaml": files[CRD].replace("Backup", "Restore").replace("backups", "restores"),
        }

    (comment,) = review(with_restore(SHORT), with_restore(PLAIN)).comments
    assert len(comment.copies) == 2


def test_a_field_that_takes_an_old_type_is_the_cause():
    short = f"{V}MaxLength=3\ntype Short string\n"
    head = generated(NAME.replace("string", "Short"), STRING | {"maxLength": 3}, short)
    (comment,) = review(head, generated(NAME, STRING, short)).comments
    assert "Name Short" in comment.lead.excerpt


def test_an_edit_by_hand_stays_in_the_crd():
    (comment,) = review(SHORT | {TYPES: PLAIN[TYPES]}, PLAIN).comments
    assert (comment.lead.location.path, comment.fix) == (CRD, ())


def test_go_that_the_change_does_not_touch_is_named():
    (comment,) = review(SHORT, PLAIN | {TYPES: SHORT[TYPES]}).comments
    assert comment.lead.location.path == CRD
    assert f"{TYPES}:7" in comment.lead.advice
    assert {edit.path for edit in patch_of(comment)} == {TYPES}


@pytest.mark.parametrize("comment", [IGNORE, "// manifest-review: ignore[crd/validation-tightened] nobody uses it"])
@pytest.mark.parametrize("above", [f"\t{V}", "\tName", "type BackupSpec", "\tSpec Backup"])
def test_an_ignore_comment_covers_what_is_generated_from_its_field_or_type(comment, above):
    report = review(SHORT | {TYPES: SHORT[TYPES].replace(above, f"{comment}\n{above}")}, PLAIN)
    assert report.findings == []
    assert [(it.location.path, it.reason) for it in report.added_ignores] == [(TYPES, "nobody uses it")]


@pytest.mark.parametrize(
    "edit", [("\tSchedule", f"{IGNORE}\n\tSchedule"), ("\ntype B", f"\nvar a = `{IGNORE}`\ntype B")]
)
def test_it_covers_nothing_else(edit):
    assert len(review(SHORT | {TYPES: SHORT[TYPES].replace(*edit)}, PLAIN).comments) == 1


def test_a_removed_field_is_excused_on_its_type():
    both = "// +manifest-review:ignore[crd/, drift/] unused\ntype BackupSpec"
    excused = {TYPES: types().replace("type BackupSpec", both)}
    assert review(generated("", None) | excused, PLAIN).findings == review(PLAIN | excused, PLAIN).findings == []


def test_a_grant_is_told_and_excused_on_its_marker():
    marker = "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=*\n"
    wide = grant("deployments", "*", group="apps")
    head = PLAIN | {CONTROLLER: controller(marker), ROLE: role(wide), CSV: csv(wide)}
    (comment,) = review(head, PLAIN).comments
    assert (comment.lead.location, [it.location.path for it in comment.copies]) == ((CONTROLLER, 4, 4), [CSV])
    ignore = "// +manifest-review:ignore[rbac/wildcard] it must\n"
    assert review(head | {CONTROLLER: controller(ignore + marker)}, PLAIN).findings == []
    assert review(head | {CONTROLLER: controller(marker).replace("// +", ignore + "// +", 1)}, PLAIN).findings


def test_a_missing_grant_gets_a_safe_marker_once():
    markers = (
        "//+kubebuilder:rbac:groups=apps,resources=deployments,verbs=create\n"
        "//+kubebuilder:rbac:groups=data.example.com,resources=backups/status,verbs=update\n"
    )
    rules = grant("deployments", "create", group="apps"), grant("backups/status", "update", group="data.example.com")
    head = OPERATOR | {CONTROLLER: controller(markers), ROLE: role(*rules)}
    (comment,) = review(head, OPERATOR).comments
    added = "//+kubebuilder:rbac:groups=data.example.com,resources=backups/finalizers,verbs=update\n"
    patched = fixed(head, comment, "safe")
    assert patched == head | {CONTROLLER: controller(markers + added)}
    assert not any(finding.fix for finding in review(patched, OPERATOR).findings)


def test_a_patch_for_the_bundle_goes_to_config_too():
    def spec(**context):
        labels = {"app": "a"}
        pod = {"containers": [{"name": "manager", "image": "a:1", "securityContext": context}]}
        return {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}

    manager = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "manager"}}
    base = PLAIN | {
        "config/manager/manager.yaml": yaml.safe_dump(manager | {"spec": spec(allowPrivilegeEscalation=True)}),
        CSV: csv(deployments=[{"name": "backup-manager", "spec": spec(allowPrivilegeEscalation=False)}]),
    }
    head = base | {CSV: csv(deployments=[{"name": "backup-manager", "spec": spec(allowPrivilegeEscalation=True)}])}
    (finding,) = (it for it in review(head, base).findings if it.rule == "security/privilege-escalation")
    patched = fixed(head, finding, "unsafe")
    assert "Escalation: true" not in patched[CSV] + patched["config/manager/manager.yaml"]


def test_an_added_cel_rule_is_taken_back():
    rule = V + "XValidation:rule=\"self != 'a'\""
    head = generated(f"{rule}\n{NAME}", STRING | {"x-kubernetes-validations": [{"rule": "self != 'a'"}]})
    (comment,) = review(head, PLAIN).comments
    assert (comment.lead.excerpt.strip(), fixed(head, comment)[TYPES]) == (rule, PLAIN[TYPES])


@pytest.mark.parametrize(
    ("marker", "generates"),
    [
        ("resource:scope=Cluster", {"scope": "Cluster"}),
        ("subresource:status", {"version": {"subresources": {"status": {}}}}),
    ],
)
def test_a_marker_of_the_kind_that_goes(marker, generates):
    base = OPERATOR | {TYPES: types(markers=f"// +kubebuilder:{marker}\n"), CRD: crd(**generates)}
    assert [comment.lead.location.path for comment in review(OPERATOR, base).comments] == [TYPES]


@pytest.mark.parametrize("folder", ["dist/chart", "charts/backup"])
def test_a_charts_role_is_mended_at_the_marker(folder):
    require("helm")
    marker, rule = (
        "// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=*\n",
        grant("deployments", "*", group="apps"),
    )
    template = f"{folder}/templates/rbac/role.yaml"
    chart = {"PROJECT": "", f"{folder}/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n", template: role()}
    head = OPERATOR | chart | {CONTROLLER: controller(marker), ROLE: role(rule), template: role(rule)}
    (comment,) = review(head, OPERATOR | chart).comments
    assert (comment.lead.location.path, [it.location.path for it in comment.copies]) == (CONTROLLER, [template])


def test_a_sample_that_the_break_refuses_is_named_in_its_comment():
    sample = "apiVersion: data.example.com/v1\nkind: Backup\nmetadata: {name: a}\nspec: {schedule: daily}\n"
    samples = {"config/samples/backup.yaml": sample}
    head = generated('Name string `json:"name"`', STRING, required=["name"])
    (comment,) = review(head | samples, PLAIN | samples).comments
    assert [it.location.path for it in comment.copies] == [BUNDLED_CRD, *samples]
    assert len(review(head | samples, PLAIN).comments) == 2


def test_a_bundle_that_lacks_the_conversion_of_its_source_is_no_mere_repeat():
    both = PLAIN[CRD] + crd(version={"name": "v2", "storage": False}).partition("  versions:\n")[2]
    hook = "{conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: b}}}"
    converted = both + f"  conversion: {{strategy: Webhook, webhook: {hook}}}\n"
    findings = review(PLAIN | {CRD: converted, BUNDLED_CRD: both}, PLAIN).findings
    assert {it.severity != "notice" for it in findings if it.rule == "crd/versions-incompatible"} == {True}


@pytest.mark.parametrize(("rule", "verb"), [("rbac/escalation", "impersonate"), ("rbac/wildcard", "*")])
def test_an_ignore_on_a_marker_covers_the_role_in_a_chart(rule, verb):
    require("helm")
    chart = {"chart/Chart.yaml": "apiVersion: v2\nname: backup\nversion: 1.0.0\n", "chart/templates/role.yaml": role()}
    marker = f"// +kubebuilder:rbac:groups=core,resources=serviceaccounts,verbs={verb}\n"
    roles = dict.fromkeys([ROLE, "chart/templates/role.yaml"], role(grant("serviceaccounts", verb)))

    def rules(markers):
        head = OPERATOR | chart | roles | {CONTROLLER: controller(markers)}
        return [finding.rule for finding in review(head, OPERATOR | chart).findings]

    assert rules(marker) == [rule, rule]
    assert rules(f"// +manifest-review:ignore[{rule}] it must\n{marker}") == []
