"""Many breaks with one cause are one short comment."""

import pytest

from bot.report.annotations import as_annotations
from bot.report.markdown import comment_body
from bot.report.text import as_text
from rules.lib.crd_diff.descriptions import values_named
from rules.lib.crd_diff.witness import verdict
from tests.harness import review
from tests.rules.crd.builders import PATH, changed, comparisons, crd, field, summary, version

KEYED = ", x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]"
BUMP = [{"go.mod": f"module example.com/queue\n\nrequire k8s.io/api v0.{minor}.0\n"} for minor in (35, 36)]


def strings(*names, more=""):
    return ", ".join(f"{name}: {{type: string{more}}}" for name in names)


def named_list(fields, keyed):
    return f"{{type: array, items: {{type: object, required: [name], properties: {{{fields}}}}}{keyed}}}"


def pod(keyed="", fields=("workloadRef",), own=("owner",)):
    container = strings("name", "image", "imagePullPolicy", "terminationMessagePath")
    containers = named_list(f"{container}, env: {named_list(strings('name'), keyed)}", keyed)
    spec = strings("restartPolicy", "serviceAccountName", "terminationGracePeriodSeconds", *fields)
    return crd(
        version(
            f"properties: {{{strings(*own)}, pod: {{type: object, properties: {{{spec}, containers: {containers}}}}}}}"
        )
    )


def test_bump_is_one_warning_led_by_env():
    comments = review(BUMP[1] | {PATH: pod(KEYED, ())}, BUMP[0] | {PATH: pod()}).comments

    assert [[(it.severity, it.message.split("`")[1]) for it in comment.findings] for comment in comments] == [
        [("warning", "spec.pod.containers[].env")],
        [("notice", "spec.pod.workloadRef"), ("notice", "spec.pod.containers")],
    ]


def test_bump_does_not_hide_the_projects_own_fields():
    types = "api/v1/types.go"
    old = {PATH: pod(fields=["inlined"], own=["owner", "team"]), types: 'Inlined string `json:"inlined"`'}

    report = review(BUMP[1] | {PATH: pod(fields=()), types: ""}, BUMP[0] | old)

    assert summary(report.findings) == [("field-removed", "error")] * 2


def test_embedded_type_that_is_edited_without_a_bump():
    report = review(BUMP[0] | {PATH: pod(KEYED, ())}, BUMP[0] | {PATH: pod()})

    assert [comment.lead.severity for comment in report.comments] == ["error"] * 3


@pytest.mark.parametrize(("marker", "severity"), [("", "warning"), ("// +listType=map\n", "error")])
def test_lists_of_an_embedded_type_that_are_keyed_long_after_the_bump(marker, severity):
    def files(keyed, marker):
        generated = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
        types = f'{marker}Env []Variable `json:"env"`\n'
        return BUMP[0] | {PATH: pod(keyed).replace("metadata:\n", generated, 1), "api/v1/types.go": types}

    lead = review(files(KEYED, marker), files("", "")).comments[0].lead

    assert (lead.severity, lead.message.split("`")[1]) == (severity, "spec.pod.containers[].env")


def with_limits(count):
    names = [f"f{number}" for number in range(count)]
    mode = "mode: {type: string, description: 'One of standard, fast or careful.'"
    old = f"properties: {{{strings(*names, 'z')}, {mode}}}}}"
    floors = f"{strings(*names, more=', minLength: 1')}, {strings('z', more=', maxLength: 9')}"
    head = {PATH: crd(version(f"properties: {{{floors}, {mode}, enum: [fast, careful]}}}}"))}
    return review(head, {PATH: crd(version(old))})


def test_limits_are_one_comment_and_a_forgotten_value_another():
    report = with_limits(3)
    limits, enum = report.comments

    assert (len(limits.findings), limits.lead.severity, "maxLength" in limits.lead.message) == (4, "error", True)
    assert enum.lead.witness.resource["spec"] == {"mode": "standard"}
    assert "also names `standard`" in enum.lead.message


def test_roundup_stays_short():
    report = with_limits(30)

    for text in comment_body(report.comments[0]), as_text(report, brief=True), as_annotations(report):
        assert (text.count("minLength"), "and 26 more" in text) == (4, True)
    assert as_text(report).count("minLength") == 30


def test_breaks_past_the_limit_are_errors_without_a_witness(monkeypatch):
    monkeypatch.setattr(verdict, "MOST_BREAKS_IN_FULL", 2)

    findings = changed(f"properties: {{{strings(*'abc')}}}", "title: none")

    assert [(it.severity, bool(it.witness)) for it in findings] == [("error", True), ("error", True), ("error", False)]


def test_named_value_that_was_never_valid_is_not_blamed():
    old = "type: string, maxLength: 4, description: 'One of standard, fast or slow.'"

    [finding] = changed(field(old), field(f"{old}, enum: [fast, slow]"))

    assert "standard" not in finding.message


@pytest.mark.parametrize(
    ("description", "named"),
    [
        ("One of standard, fast or careful.", ["standard", "fast", "careful"]),
        ('Valid values are "fast", "slow" and "", which is slow.', ["fast", "slow"]),
        ("The mode (fast|slow).", ["fast", "slow"]),
        ("Modes:\n- fast: no checks\n- slow: all checks", ["fast", "slow"]),
        ("Defaults to `auto`.", ["auto"]),
        ("Either fast or slow, depending on the load.", ["fast", "slow"]),
        ("If unset, fast is used.", []),
        ("Used by readers, writers and others.", []),
    ],
)
def test_values_that_a_description_names(description, named):
    assert values_named({"description": description}, {"fast"}) == named


@pytest.mark.parametrize(("removed", "comments"), [(10, 10), (11, 1)])
def test_many_removed_fields_are_one_comment(removed, comments):
    names = strings("owner", *(f"field{index}" for index in range(removed)))

    report = review({PATH: crd()}, {PATH: crd(version(f"properties: {{{names}}}"))})

    assert (summary(report.findings), len(report.comments)) == ([("field-removed", "error")] * removed, comments)


@pytest.mark.parametrize(("required", "comments"), [("a, b", 3), ("a, b, c", 1)])
def test_many_breaks_of_a_status(required, comments):
    old, new = (
        crd(version(schema)).replace("          spec:", "          status:")
        for schema in (
            f"properties: {{{strings(*'abcd')}}}",
            f"required: [{required}], properties: {{{strings(*'abc')}}}",
        )
    )
    report = review({PATH: new}, {PATH: old})

    assert len(report.comments) == comments
    assert "crd/field-removed" in [comment.lead.rule for comment in report.comments]


@pytest.mark.parametrize(
    ("generator", "types", "severity"),
    [("v0.20.0", "", "warning"), ("v0.14.0", "", "error"), ("v0.20.0", 'X string `json:"x"`', "error")],
)
def test_field_that_a_newer_generator_requires(generator, types, severity):
    def files(generator, types, required=""):
        annotations = {"controller-gen.kubebuilder.io/version": generator}
        schema = version(f"{field('type: string')}{required}")
        return BUMP[0] | {PATH: crd(schema, annotations=annotations), "api/v1/types.go": types}

    report = review(files(generator, types, ", required: [x]"), files("v0.14.0", ""))

    assert summary(comparisons(report)) == [("required-added", severity)]


def test_a_dozen_defaults_are_one_comment():
    old, new = (f"properties: {{{strings(*'abcdefghijkl', more=f', default: {it}')}}}" for it in ("low", "high"))

    [comment] = review({PATH: crd(version(new))}, {PATH: crd(version(old))}).comments

    assert len(comment.findings) == 12


def queues(count, spec, **more):
    text = crd(version(spec), **more)
    return {f"crds/q{it}.yaml": text.replace("queues", f"q{it}s").replace("Queue", f"Q{it}") for it in range(count)}


def test_a_dozen_crds_with_one_break_each_are_one_comment():
    old, new = (queues(12, field(f"type: string, default: {it}")) for it in ("low", "high"))

    assert [len(it.findings) for it in review(new, old).comments] == [12]


def test_fields_that_were_long_marked_as_required_are_one_warning():
    def files(generator, required, comment):
        marked = f'// {comment}\n// +kubebuilder:validation:Required\n// +other\nX string `json:"x,omitempty"`\n'
        annotations = {"controller-gen.kubebuilder.io/version": generator}
        return BUMP[0] | queues(2, field("type: string") + required, annotations=annotations) | {"api/types.go": marked}

    report = review(files("v0.20.0", ", required: [x]", "Edited."), files("v0.14.0", "", "Old."))

    assert [[it.severity for it in comment.findings] for comment in report.comments] == [["warning", "warning"]]


def test_a_field_that_kubernetes_dropped_before_the_crd_was_generated_anew():
    generated = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
    old, new = (BUMP[1] | {PATH: it.replace("metadata:\n", generated, 1)} for it in (pod(), pod(fields=())))

    assert summary(review(new, old).findings) == [("field-removed", "warning")]


def test_a_field_that_kubernetes_dropped_from_a_crd_of_another_language():
    assert summary(review({PATH: pod(fields=())}, {PATH: pod()}).findings) == [("field-removed", "warning")]


@pytest.mark.parametrize(
    ("declared", "edited", "severity"), [("size", "", "warning"), ("proxy", "", "error"), ("size", "// Size.", "error")]
)
def test_a_bump_of_any_module_changes_the_fields_that_no_own_type_declares(declared, edited, severity):
    def files(release, fields, note):
        mark = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
        return {
            "go.mod": f"module example.com/queue\n\nrequire example.com/stack v1.{release}.0\n",
            "api/v1/queue_types.go": f'package v1\n{note}\ntype Spec struct {{ A string `json:"{declared}"` }}\n',
            PATH: crd(version(f"properties: {{{strings(*fields)}}}")).replace("metadata:\n", mark, 1),
        }

    findings = review(files(1, ["size"], edited), files(0, ["size", "proxy"], "")).findings

    assert [it.severity for it in findings if it.rule == "crd/field-removed"] == [severity]


def test_defaults_of_an_embedded_type_that_come_long_after_the_bump():
    def files(default):
        spec = strings("restartPolicy", "serviceAccountName", "terminationGracePeriodSeconds", more=default)
        containers = named_list(strings("name", "image", "imagePullPolicy", "terminationMessagePath"), "")
        text = crd(version(f"properties: {{pod: {{type: object, properties: {{{spec}, containers: {containers}}}}}}}"))
        generated = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
        return BUMP[1] | {PATH: text.replace("metadata:\n", generated, 1)}

    [comment] = review(files(", default: a"), files("")).comments
    assert len(comment.findings) == 3


def test_a_field_that_another_package_of_the_module_loses_beside_a_bump():
    def files(modules, *fields):
        mark = "metadata:\n  annotations: {controller-gen.kubebuilder.io/version: v0.20.0}\n"
        schema = f"properties: {{backup: {{type: object, properties: {{{strings(*fields)}}}}}}}"
        return {
            "go.mod": f"module example.com/queue\n{modules}",
            "api/v1/queue_types.go": 'package v1\ntype Spec struct { B backup.Config `json:"backup"` }\n',
            "pkg/backup/config.go": "package backup\n" + "".join(f'// `json:"{it}"`\n' for it in fields),
            PATH: crd(version(schema)).replace("metadata:\n", mark, 1),
        }

    report = review(files("", "path"), files("require example.com/sdk v1.0.0\n", "path", "bucket"))
    assert summary(comparisons(report)) == [("field-removed", "error")]
