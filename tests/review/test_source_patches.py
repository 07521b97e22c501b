"""A slip in Go is one comment, whatever else refuses it, and its patch compiles."""

import pytest
import yaml

from tests.harness import fixed, review
from tests.operators import BUNDLE, BUNDLED_CRD, CRD, CSV, OPERATOR, ROLE, TYPES, crd, grant, role, types
from tests.programs import require
from tests.review.test_sources import NAME, PLAIN, SHORT, STRING, V, generated
from tests.rules.manifests import configured

V1 = configured(olm="v1")
RENAMED = NAME.replace('"name', '"title')


def renamed(fields, **keywords):
    text = crd({"title": STRING}, **keywords)
    return OPERATOR | BUNDLE | {TYPES: fields, CRD: text, BUNDLED_CRD: text}


def test_several_markers_on_one_field_are_taken_back_together():
    limits = {"maxLength": 9, "minLength": 2, "pattern": "^a"}
    head = generated(f"{V}MaxLength=9\n{V}MinLength=2\n{V}Pattern=`^a`\n{NAME}", STRING | limits)
    (comment,) = review(head, PLAIN).comments
    assert fixed(head, comment)[TYPES] == PLAIN[TYPES]


def test_a_renamed_tag_is_put_back_and_no_second_field_added():
    head = renamed(types(RENAMED))
    (comment,) = review(head, PLAIN).comments
    assert fixed(head, comment)[TYPES] == PLAIN[TYPES]


def test_a_rule_that_names_a_renamed_field_is_told_with_it():
    def ruled(field):
        return types(field).replace("type BackupSpec", f'{V}XValidation:rule="has(self.name)"\ntype BackupSpec')

    rules = {"x-kubernetes-validations": [{"rule": "has(self.name)"}]}
    head = renamed(ruled(RENAMED), **rules)
    (comment,) = review(head, generated(NAME, STRING, **rules) | {TYPES: ruled(NAME)}).comments
    assert [finding.rule for finding in comment.findings] == ["crd/field-removed", "crd/invalid"]
    assert fixed(head, comment)[TYPES] == ruled(NAME)


@pytest.mark.parametrize(
    ("head", "line"),
    [
        (SHORT, "MaxLength"),
        (generated(f"// +kubebuilder:default=a\n{NAME}", STRING | {"default": "a"}), "default"),
        (generated('Name string `json:"name"`', STRING, required=["name"]), "Name"),
        (generated("", None), "Name"),
    ],
)
def test_what_olm_v1_refuses_too_is_one_comment(head, line):
    (comment,) = review(head | V1, PLAIN | V1).comments
    assert sorted(finding.rule[:3] for finding in comment.findings) == ["crd", "olm"]
    assert (comment.lead.severity, comment.lead.location.path) == ("error", TYPES)
    assert line in comment.lead.excerpt
    assert fixed(head, comment)[TYPES].split() == PLAIN[TYPES].split()


def test_a_refusal_of_another_field_keeps_its_own_comment():
    def schedule(files, pattern):
        return {path: text.replace("schedule:\n", f"schedule:\n{' ' * 16}{pattern}\n") for path, text in files.items()}

    comments = review(schedule(SHORT, "pattern: a|b") | V1, schedule(PLAIN, "pattern: a") | V1).comments
    rules = sorted([finding.rule for finding in comment.findings] for comment in comments if not comment.is_quiet)
    assert rules == [["crd/validation-tightened", "olm/v1-refused"], ["olm/v1-refused"]]


def test_a_lost_subresource_gets_its_marker_back():
    marker = "// +kubebuilder:subresource:status\n"
    base = OPERATOR | {TYPES: types(markers=marker), CRD: crd(version={"subresources": {"status": {}}})}
    (comment,) = review(OPERATOR, base).comments
    assert fixed(OPERATOR, comment)[TYPES] == base[TYPES]


def test_a_list_key_is_made_required():
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    zones = {"type": "array", "items": {"type": "object", "properties": {"name": STRING}}, **keyed}
    field = '// +listType=map\n// +listMapKey=name\nName []Zone `json:"name,omitempty"`'
    head = generated(field, zones, f"type Zone struct {{\n\t{NAME}\n}}\n")
    (comment,) = review(head, OPERATOR | BUNDLE).comments
    assert fixed(head, comment)[TYPES] == head[TYPES].replace(NAME, 'Name string `json:"name"`')


@pytest.mark.parametrize(("was", "is_on_base"), [("1.27.0", True), ("1.28", False)])
def test_a_fault_in_the_csv_is_told_on_its_base_if_the_change_writes_it_there(was, is_on_base):
    path = "config/manifests/bases/backup.clusterserviceversion.yaml"

    def csv(version, **more):
        data = yaml.safe_load(PLAIN[CSV])
        return yaml.safe_dump(data | {"spec": data["spec"] | {"minKubeVersion": version, **more}})

    head = PLAIN | {path: csv("1.28", maturity="beta"), CSV: csv("1.28")}
    (comment,) = review(head, PLAIN | {path: csv(was), CSV: csv("1.27.0")}).comments
    assert (comment.lead.location.path, "minKubeVersion" in comment.lead.excerpt) == (path if is_on_base else CSV, True)


def test_a_constant_that_leaves_an_enum_is_told_and_restored_on_its_line():
    path, delta = "api/v1/modes.go", '\t// Delta is less.\n\tDelta Mode = "Delta"\n'

    def files(constant, *values):
        mode = "// +k8s:enum\ntype Mode string\n"
        enum = generated(NAME.replace("string", "Mode"), STRING | {"enum": [*values]}, mode)
        return enum | {path: f'package v1\n\nconst (\n\tFull Mode = "Full"\n{constant})\n'}

    base, head = files(delta, "Delta", "Full"), files("", "Full")
    (comment,), (behind,) = review(head, base).comments, review(files("", "Delta", "Full"), base).comments
    assert [(it.lead.location, it.lead.side) for it in (comment, behind)] == [((path, 6, 6), "base")] * 2
    assert fixed(head, comment)[path] == base[path]
    assert review(files(f"\t// +manifest-review:ignore[drift/] soon\n{delta}", "Full"), head).findings == []


@pytest.mark.parametrize(("second", "side"), [(["self.size() < 10"], "head"), ([], "base")])
def test_olm_v1_refuses_the_rule_that_changed_and_not_its_neighbour(second, side):
    def files(*rules):
        markers = "".join(f'{V}XValidation:rule="{rule}"\n' for rule in rules)
        return generated(markers + NAME, STRING | {"x-kubernetes-validations": [{"rule": it} for it in rules]}) | V1

    findings = review(files("self != 'a'", *second), files("self != 'a'", "self.size() < 9")).findings
    assert [(it.location.line, it.side) for it in findings if it.rule == "olm/v1-refused"] == [(8, side)]


def test_a_refused_column_is_told_on_its_marker():
    marker = '// +kubebuilder:printcolumn:name="When",type=string,JSONPath=`spec.schedule`'
    columns = {"additionalPrinterColumns": [{"name": "When", "type": "string", "jsonPath": "spec.schedule"}]}
    head = OPERATOR | {TYPES: types(markers=f"{marker}\n"), CRD: crd(version=columns)}
    (comment,) = review(head, OPERATOR).comments
    assert (comment.lead.rule, comment.lead.excerpt.strip()) == ("crd/invalid", marker)


def test_a_changed_scope_is_not_told_again_of_the_role_that_grants_the_kind():
    namespaced = role(grant("backups", "get", group="data.example.com")).replace("ClusterRole", "Role")
    base = OPERATOR | {ROLE: namespaced, "config/kustomization.yaml": f"resources: [{CRD[7:]}, {ROLE[7:]}]\n"}
    change = {TYPES: types(markers="// +kubebuilder:resource:scope=Cluster\n"), CRD: crd(scope="Cluster")}
    require("kustomize")
    assert [finding.rule for finding in review(base | change, base).findings] == ["crd/scope-changed"]


def test_a_kind_that_becomes_namespaced_is_told_on_its_marker():
    def scoped(scope):
        return OPERATOR | {TYPES: types(markers=f"// +kubebuilder:resource:scope={scope}\n"), CRD: crd(scope=scope)}

    (comment,) = review(scoped("Namespaced"), scoped("Cluster")).comments
    assert comment.lead.excerpt.endswith("scope=Namespaced\n")


@pytest.mark.parametrize(("generator", "line"), [("v0.15.0", 'Name string `json:"name"`'), ("v0.21.0", "// +required")])
def test_a_required_field_is_told_on_what_its_generator_goes_by(generator, line):
    head = generated('// +required\nName string `json:"name"`', STRING, required=["name"])
    head, base = (files | {CRD: files[CRD].replace("v0.21.0", generator)} for files in (head, PLAIN))
    (comment,) = review(head, base).comments
    assert comment.lead.excerpt.strip() == line
