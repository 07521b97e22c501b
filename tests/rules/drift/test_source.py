import subprocess
import sys

import pytest

from tests.harness import fixed, review
from tests.operators import CONTROLLER, CRD, OPERATOR, ROLE, TYPES, controller, crd, grant, role, types

STRING, NAME = {"type": "string"}, 'Name string `json:"name,omitempty"`'
COUNT, LIST = 'Name int `json:"name,omitempty"`', 'Name []string `json:"name,omitempty"`'
INTEGER, STRINGS = {"type": "integer"}, {"type": "array", "items": STRING}
SECRETS = "// +kubebuilder:rbac:groups=core,resources=secrets,verbs=get\n"
V = "// +kubebuilder:validation:"


def drift(change, base=None):
    base = OPERATOR | (base or {})
    head = {path: text for path, text in (base | change).items() if text is not None}
    return [finding for finding in review(head, base).findings if finding.rule == "drift/source"]


@pytest.mark.parametrize(
    ("marker", "field", "schema", "generated"),
    [
        (V + "Minimum=1", COUNT, INTEGER, {"minimum": 1}),
        (V + "Maximum:=1.5", COUNT, INTEGER, {"maximum": 1.5}),
        (V + 'Enum=a;"b;c"', NAME, STRING, {"enum": ["a", "b;c"]}),
        (V + "Enum={1,2}", COUNT, INTEGER, {"enum": [1, 2]}),
        (V + r"Pattern=`^\d{1,2}$`", NAME, STRING, {"pattern": r"^\d{1,2}$"}),
        (V + "items:MaxLength=3", LIST, STRINGS, {"items": STRING | {"maxLength": 3}}),
        (
            V + 'XValidation:message="a, b",rule="self != \\"x\\""',
            NAME,
            STRING,
            {"x-kubernetes-validations": [{"rule": 'self != "x"'}]},
        ),
        ('//+kubebuilder:default="1"', NAME, STRING, {"default": "1"}),
        ('// +kubebuilder:default={"a","b"}', LIST, STRINGS, {"default": ["a", "b"]}),
        ("// +listType=set", LIST, STRINGS, {"x-kubernetes-list-type": "set"}),
        ("// +nullable", NAME, STRING, {"nullable": True}),
    ],
)
def test_a_marker_that_comes_or_goes_must_show_in_the_crd(marker, field, schema, generated):
    plain = {TYPES: types(field), CRD: crd({"name": schema})}
    marked = {TYPES: types(f"{marker}\n{field}"), CRD: crd({"name": schema | generated})}
    (finding,) = drift({TYPES: marked[TYPES]}, plain)
    assert finding.excerpt.strip() == marker
    assert len(drift({TYPES: plain[TYPES]}, marked)) == 1
    assert drift(marked, plain) == drift(plain, marked) == []


@pytest.mark.parametrize(
    ("field", "words", "side"),
    [
        ("", "is gone from the Go type", "base"),
        (COUNT, "has `type: integer` in the Go type and `type: string` in the CRD", "head"),
        ('Name string `json:"name"`', "is required in the Go type and optional in the CRD", "head"),
    ],
)
def test_a_changed_field(field, words, side):
    (finding,) = drift({TYPES: types(field)}, {TYPES: types(NAME), CRD: crd({"name": STRING})})
    assert words in finding.message
    assert (finding.location.path, finding.side) == (TYPES, side)


@pytest.mark.parametrize(
    "change",
    [
        types("// Other words.\n" + NAME.replace("Name string", "Title *string")),
        types('// +optional\nName string `json:"name"`'),
        types(NAME + '\nCache string `json:"-"`'),
        types('Common `json:",inline"`', f"type Common struct {{\n{NAME}\n}}\n"),
        types('other.Common `json:",inline"`'),
        types('Name other.Name `json:"name,omitempty"`'),
        types('Name Own `json:"name,omitempty"`', "type Own int\nfunc (o *Own) MarshalJSON() {}\n"),
        types(NAME, f"type Unused struct {{\n{COUNT}\n}}\n"),
        types(f"{NAME} {V}MaxLength=1"),
        types(NAME, f"var text = `\n{V}MaxLength=1\n`\n"),
    ],
)
def test_a_change_that_generates_the_same(change):
    assert drift({TYPES: change}, {TYPES: types(NAME), CRD: crd({"name": STRING})}) == []


def test_what_was_out_of_step_before_is_not_news():
    base = {TYPES: types(f"{V}MaxLength=1\n{NAME}"), CRD: crd({"name": STRING})}
    assert drift({TYPES: types(f"{V}MaxLength=2\n{NAME}")}, base) == []


def test_a_new_field_that_was_edited_after_generating():
    (finding,) = drift({TYPES: types(NAME), CRD: crd({"name": STRING}, required=["name"])})
    assert "is optional in the Go type and required in the CRD" in finding.message


def test_a_type_of_another_package_is_told_once_on_its_own_line():
    shared = "package common\n\ntype Store struct {\n\t" + NAME + "\n%s}\n"
    fields = 'A shared.Store `json:"a,omitempty"`\nB map[string][]shared.Store `json:"b,omitempty"`'
    store = {"type": "object", "properties": {"name": STRING}}
    base = {
        "api/common/types.go": shared % "",
        TYPES: types(fields, imports='import shared "example.com/backup/api/common"\n'),
        CRD: crd({"a": store, "b": {"type": "object", "additionalProperties": {"type": "array", "items": store}}}),
    }
    (finding,) = drift({"api/common/types.go": shared % '\tSize int `json:"size,omitempty"`\n'}, base)
    assert finding.location == ("api/common/types.go", 5, 5)


@pytest.mark.parametrize(
    ("marker", "generated"),
    [
        ("subresource:status", {"version": {"subresources": {"status": {}}}}),
        ("resource:scope=Cluster", {"scope": "Cluster"}),
        (
            'printcolumn:name="At",type=string,JSONPath=`.spec.schedule`',
            {"version": {"additionalPrinterColumns": [{"name": "At", "type": "string", "jsonPath": ".spec.schedule"}]}},
        ),
    ],
)
def test_a_marker_of_the_kind(marker, generated):
    change = {TYPES: types(markers=f"// +kubebuilder:{marker}\n")}
    assert [marker in finding.excerpt for finding in drift(change)] == [True]
    assert drift(change | {CRD: crd(**generated)}) == []


def test_of_two_groups_that_a_package_names_the_first_counts():
    restore = {"api/v1/restore_types.go": types().replace("Backup", "Restore")}
    second = {"api/v1/register.go": "// +groupName=data.example.com.example.com\npackage v1\n"}
    assert ["has no CRD" in finding.message for finding in drift(restore, second)] == [True]


def test_a_new_kind_or_version_needs_its_crd():
    restore = {"api/v1/restore_types.go": types().replace("Backup", "Restore")}
    assert ["has no CRD" in finding.message for finding in drift(restore)] == [True]
    assert drift(restore | {"config/crd/bases/restores.yaml": crd(kind="Restore")}) == []
    v2 = {path.replace("v1", "v2"): text.replace("package v1", "package v2") for path, text in OPERATOR.items()}
    assert ["not among the versions" in finding.message for finding in drift(v2)] == [True]


def test_one_comment_tells_all_that_was_not_regenerated_also_with_crlf_and_a_bom():
    head = OPERATOR | {TYPES: "\ufeff" + types(NAME).replace("\n", "\r\n"), CONTROLLER: controller(SECRETS)}
    (comment,) = review(head, OPERATOR).comments
    assert [finding.location for finding in comment.findings] == [(TYPES, 7, 7), (CONTROLLER, 4, 4)]


def test_go_that_does_not_parse_is_not_reviewed():
    report = review(OPERATOR | {TYPES: types(NAME).replace("}", "", 1)}, OPERATOR)
    assert (report.findings, [entry.path for entry in report.skipped]) == ([], [TYPES])


def test_types_that_hold_themselves_end():
    fields = 'Loop `json:",inline"`\nA A `json:"a,omitempty"`'
    more = 'type Loop struct {\nLoop `json:",inline"`\n*Loop `json:",inline"`\n}\ntype A B\ntype B A\n'
    assert len(drift({TYPES: types(fields, more)})) == 1


def test_an_added_rbac_marker():
    assert drift({CONTROLLER: controller(SECRETS), ROLE: role(grant("secrets", "get"))}) == []
    assert drift({CONTROLLER: controller(SECRETS)}, {ROLE: role(grant("*", "*"))}) == []
    assert drift({CONTROLLER: controller(SECRETS)}, {ROLE: role(first=grant("pods", "get"))}) == []
    assert drift({"test/fake.go": f"package test\n\n{SECRETS}"}) == []
    (finding,) = drift({"internal/controller/restore.go": f"package controller\n\n{SECRETS}"})
    assert "`get` on `secrets`" in finding.message


def test_an_rbac_marker_in_a_doc_comment_needs_an_empty_line():
    (finding,) = drift({CONTROLLER: controller().replace("func", f"{SECRETS}func")})
    assert "empty line" in finding.advice


def test_a_removed_rbac_marker_counts_unless_another_grants_the_same():
    base = {CONTROLLER: controller(SECRETS), ROLE: role(grant("secrets", "get"))}
    assert [finding.side for finding in drift({CONTROLLER: controller()}, base)] == ["base"]
    assert drift({CONTROLLER: controller()}, base | {"pkg/far.go": f"package pkg\n\n{SECRETS}"}) == []


def test_the_parser_is_not_loaded_for_other_go():
    script = """\
import sys
from tests.harness import review
from tests.operators import OPERATOR
review(OPERATOR | {"pkg/client.go": 'package pkg\\ntype A struct { B int `json:"b"` }\\n'}, OPERATOR)
assert "rules.drift.source" in sys.modules and "tree_sitter" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_version_that_is_gone_from_go():
    v2 = {
        path.replace("v1", "v2"): OPERATOR[path].replace("package v1", "package v2")
        for path in OPERATOR
        if "v1" in path
    }
    both = crd() + crd(version={"name": "v2", "storage": False}).partition("  versions:\n")[2]
    assert [finding.side for finding in drift(dict.fromkeys(v2), v2 | {CRD: both})] == ["base"]
    assert drift(dict.fromkeys(v2) | {CRD: crd()}, v2 | {CRD: both}) == []


@pytest.mark.parametrize(("module", "count"), [("", 0), ("replace example.com/common => ./common\n", 1)])
def test_another_module_counts_only_if_it_is_built_from_here(module, count):
    shared = "package v1\n\ntype Store struct {\n\t" + NAME + "\n%s}\n"
    base = {
        "go.mod": OPERATOR["go.mod"] + module,
        "common/go.mod": "module example.com/common\n",
        "common/v1/types.go": shared % "",
        TYPES: types('A shared.Store `json:"a,omitempty"`', imports='import shared "example.com/common/v1"\n'),
        CRD: crd({"a": {"type": "object", "properties": {"name": STRING}}}),
    }
    assert len(drift({"common/v1/types.go": shared % '\tSize int `json:"size,omitempty"`\n'}, base)) == count


@pytest.mark.parametrize(("end", "rules", "skipped"), [("}\n", ["drift/source"], []), ("", [], [TYPES])])
def test_an_unknown_expression_in_a_function_hides_nothing(end, rules, skipped):
    function = "func size(of Backup) *int {\n\treturn new(len(of.Name) + 1)\n" + end + "type Size struct {\n}\n"
    report = review(OPERATOR | {TYPES: types(NAME, function)}, OPERATOR)
    assert ([it.rule for it in report.findings], [it.path for it in report.skipped]) == (rules, skipped)


@pytest.mark.parametrize(
    ("marker", "rule"),
    [
        ("ExactlyOneOf=name;schedule", "[has(self.name),has(self.schedule)].filter(x,x==true).size() == 1"),
        ("ExactlyOneOf=name;schedule", "(has(self.name)?1:0)+(has(self.schedule)?1:0) == 1"),
        ("AtMostOneOf={name,schedule}", "[has(self.name),has(self.schedule)].filter(x,x==true).size() <= 1"),
        ("AtLeastOneOf=name;schedule", "[has(self.name),has(self.schedule)].filter(x,x==true).size() >= 1"),
        ("AtLeastOneOf=name;schedule", "has(self.name)||has(self.schedule)"),
    ],
)
def test_a_one_of_marker_must_show_as_a_rule(marker, rule):
    plain = OPERATOR | {TYPES: types(NAME), CRD: crd({"name": STRING})}
    marked = plain | {
        TYPES: types(NAME).replace("type BackupSpec", f"{V}{marker}\ntype BackupSpec"),
        CRD: crd({"name": STRING}, **{"x-kubernetes-validations": [{"rule": rule}]}),
    }
    assert [it.excerpt.strip() for it in drift({TYPES: marked[TYPES]}, plain)] == [V + marker]
    assert len(drift({TYPES: plain[TYPES]}, marked)) == 1
    assert drift(plain, marked) == []
    (comment,) = review(marked, plain).comments
    assert (comment.lead.rule, comment.lead.excerpt.strip()) == ("crd/cel-rule-added", V + marker)
    assert fixed(marked, comment)[TYPES] == plain[TYPES]


@pytest.mark.parametrize(
    ("marked", "first", "earlier"),
    [
        (types(NAME).replace("type BackupSpec", f"{V}AtLeastOneOf=name;schedule\ntype BackupSpec"), "0.20", "0.19"),
        (types(f"{V}Required\n{NAME}"), "0.16", "0.15"),
        (types(f"// +k8s:required\n{NAME}"), "0.20", "0.19"),
    ],
)
def test_a_marker_counts_from_the_controller_gen_that_knows_it(marked, first, earlier):
    for version, count in (first, 1), (earlier, 0):
        base = {TYPES: types(NAME), CRD: crd({"name": STRING}).replace("0.21", version)}
        assert len(drift({TYPES: marked}, base)) == count


@pytest.mark.parametrize(("marker", "count"), [("// +k8s:enum\n", 1), ("// +enum\n", 0)])
def test_the_constants_of_an_enum_must_show_in_the_crd(marker, count):
    path, constants = "api/v1/modes.go", 'package v1\n\nconst (\n\tFull Mode = "Full"\n\tOther = "x"\n%s)\n'
    base = {
        TYPES: types(NAME.replace("string", "Mode"), f"{marker}type Mode string\n"),
        path: constants % "",
        CRD: crd({"name": STRING | {"enum": ["Full"]}}),
    }
    change = {path: constants % "\tDelta Mode = `Delta`\n"}
    assert [finding.location for finding in drift(change, base)] == [(path, 6, 6)] * count
    assert drift(change | {CRD: crd({"name": STRING | {"enum": ["Delta", "Full"]}})}, base) == []


def test_a_grant_that_is_written_into_the_role_by_hand():
    change = {ROLE: role(grant("secrets", "get"))}
    (finding,) = drift(change)
    assert (finding.location.path, finding.source_line) == (ROLE, SECRETS.strip().replace("core", '""'))
    assert drift(change, {"pkg/far.go": f"package pkg\n\n{SECRETS}"}) == []
    by_hand_before = {ROLE: role(grant("pods", "get"))}
    assert drift({ROLE: role(grant("pods", "get", "list"))}, by_hand_before) == []


def test_a_crd_that_is_written_by_hand_shares_only_its_fields():
    def by_hand(field):
        written = crd({"name": STRING}).replace("controller-gen.kubebuilder.io/version", "note")
        return {TYPES: types(field).replace("+kubebuilder:object:root=true", "+genclient"), CRD: written}

    assert drift(by_hand('Name string `json:"name"`'), by_hand(NAME)) == []
    (finding,) = drift(by_hand(f'{NAME}\nOwner string `json:"owner"`'), by_hand(NAME))
    assert "drops it from every resource" in finding.message


def test_a_struct_that_is_embedded_without_a_tag_is_inlined_also_at_the_end_of_an_unended_file():
    embedding = {TYPES: types(f"{NAME}\nOptions", 'type Options struct {\n\tAlias string `json:"alias,omitempty"`\n}')}

    assert drift(embedding | {CRD: crd({"name": STRING, "alias": STRING})}) == []
    assert ["`spec.alias`" in it.message for it in drift(embedding | {CRD: crd({"name": STRING})})] == [True]


def test_a_field_that_only_the_crd_gains():
    change = {TYPES: types(NAME), CRD: crd({"name": STRING, "alias": STRING})}
    (finding,) = drift(change)
    assert finding.message.startswith("`spec.alias` of Backup `v1` is new in the CRD and not in the Go type")
    assert finding.excerpt.startswith("type BackupSpec struct")
    patched = {CRD: crd({"added": STRING})}
    assert drift(change | {CRD: crd({"name": STRING, "alias": STRING, "added": STRING})}, patched) == []
    assert drift(change | {TYPES: types(f'{NAME}\nmetav1.LabelSelector `json:",inline"`')}) == []


@pytest.mark.parametrize(("successor", "count"), [("// +k8s:immutable\n", 0), ("", 1)])
def test_one_of_kubernetes_markers_may_replace_a_rule(successor, count):
    immutable = STRING | {"x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    base = {TYPES: types(f'{V}XValidation:rule="self == oldSelf"\n{NAME}'), CRD: crd({"name": immutable})}
    assert len(drift({TYPES: types(successor + NAME)}, base)) == count
