import pytest

from rules.lib.yaml.edits import Add, Remove, Set
from tests.harness import fixed, review
from tests.render.helm.charts import DEPLOYMENT, VALUES, WITH_UID, chart, config_map, only_resource, patched, places

MAIN = "web/templates/main.yaml"
CONTAINER = ("spec", "template", "spec", "containers", 0)
HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: {{ .Release.Name }}\nspec:\n"


@pytest.mark.parametrize(
    ("body", "field", "place"),
    [
        ("  a: 1\n  b: {{ add 1 1 }}", ["b"], (MAIN, 7)),
        ("  list:\n  - {{ 1 }}\n  - two", ["list", 1], (MAIN, 8)),
        ("  a: {{ .Values.second.port }}", ["a"], ("web/values.yaml", 4)),
        ("  {{- with .Values.second }}\n  a: {{ .port | quote }}\n  {{- end }}", ["a"], ("web/values.yaml", 4)),
        ("  {{- $x := .Values.second }}\n  a: {{ toYaml $x | nindent 4 }}", ["a", "port"], ("web/values.yaml", 4)),
        ("  a: {{ default .Values.first .Values.second | toYaml | nindent 4 }}", ["a", "port"], ("web/values.yaml", 4)),
        ("  a:\n  - x\n  {{- toYaml .Values.items | nindent 2 }}", ["a", 2], ("web/values.yaml", 7)),
        ('  {{- include "keys" . | nindent 2 }}', ["deep"], ("web/templates/_h.tpl", 2)),
        ('  a: {{ include "word" . }}', ["a"], ("web/templates/_h.tpl", 5)),
        ("  a: {{ 1 }}", ["missing", "too"], (MAIN, 5)),
    ],
)
def test_a_field_is_located_where_it_was_written(body, field, place):
    helpers = '{{ define "keys" -}}\ndeep: 1\n{{- end }}\n{{ define "word" -}}\n{{ print "hello" }}\n{{- end }}'
    values = "first:\n  port: 80\nsecond:\n  port: 80\nitems:\n  - p\n  - q\n"
    resource = only_resource(chart({"templates/_h.tpl": helpers}, values=values, template=HEAD + body))
    assert resource.origin.locate(("spec", *field))[:2] == place


def test_a_chart_that_reads_its_helpers_keys_back_is_still_mapped():
    helper = '{{ define "keys" }}\nouter:\n  inner: 1\n{{ end }}'
    files = chart({"templates/_h.tpl": helper}, template=HEAD + '  a: {{ (include "keys" . | fromYaml).outer.inner }}')
    assert only_resource(files).origin.locate(("spec", "a"))[:2] == (MAIN, 6)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n").rstrip()])
def test_a_value_is_fixed_in_the_values_however_the_files_are_saved(saved):
    head = chart(values=saved(WITH_UID), template=saved(DEPLOYMENT))
    report = review(head, chart())
    assert places(report) == [("security/fixed-uid", "web/values.yaml", 9)]
    assert fixed(head, report.findings[0])["web/values.yaml"].rstrip() == saved(VALUES).rstrip()


def test_an_empty_security_context_is_filled_in_the_values():
    files = chart(values="podSecurityContext: {}\nsecurityContext: {}\n")
    after = patched(files, Set((*CONTAINER[:3], "securityContext", "runAsNonRoot"), True))
    assert after["web/values.yaml"] == "podSecurityContext:\n  runAsNonRoot: true\nsecurityContext: {}\n"


def test_a_switch_is_the_cause_where_the_template_did_not_change():
    report = review(chart(values=VALUES + "hostNetwork: true\n"), chart())
    assert places(report) == [("security/host-namespaces", "web/values.yaml", 9)]


def test_an_ignore_comment_in_the_template_covers_the_values():
    template = DEPLOYMENT.replace("- name: web", "- name: web # manifest-review: ignore[security/fixed-uid] needed")
    assert review(chart(values=WITH_UID, template=template)).findings == []


def test_an_ignore_comment_in_the_values_holds_beside_one_in_the_template():
    template = DEPLOYMENT.replace("  selector:", "  selector: # manifest-review: ignore[api] unrelated")
    values = VALUES + "  runAsUser: 1000 # manifest-review: ignore[security/fixed-uid] needed\n"
    assert review(chart(values=values, template=template)).findings == []


LOOP = "  l:\n  {{{{- range list 1 2 }}}}\n  - a: {{{{ . }}}}\n{}  {{{{- end }}}}\n"
GUARDED = "  {{- if true }}\n  b: 2\n  {{- end }}\n"


@pytest.mark.parametrize(
    ("before", "edits", "after"),
    [
        ("  a: 1 # why\n" + GUARDED, [Set(("a",), 3)], "  a: 3 # why\n" + GUARDED),
        ("  a: 1\n" + GUARDED, [Remove(("b",))], "  a: 1\n"),
        ("  a: 1\n" + GUARDED, [Set(("c", "d"), 4)], "  a: 1\n  c:\n    d: 4\n" + GUARDED),
        ("  a: {{ 1 }}", [Set(("ns",), "{{ .Release.Namespace }}")], "  a: {{ 1 }}\n  ns: {{ .Release.Namespace }}"),
        ("  a: 1\n", [Set(("ns",), "release-namespace")], "  a: 1\n  ns: {{ .Release.Namespace }}\n"),
        ("  l:\n  - {{ 1 }}\n", [Add(("l",), {"k": "v"})], "  l:\n  - {{ 1 }}\n  - k: v\n"),
        ("  l:\n  - a: 1\n    b: {{ 2 }}\n", [Remove(("l", 0, "a"))], "  l:\n  - b: {{ 2 }}\n"),
        ("  l:\n  - a: 1\n    b: {{ 2 }}\n", [Set(("l", 0, "a"), 5)], "  l:\n  - a: 5\n    b: {{ 2 }}\n"),
        (
            "  a: {{ 1 }}\n  m:\n    k: 1\n",
            [Set(("m", "x", "z"), 2)],
            "  a: {{ 1 }}\n  m:\n    k: 1\n    x:\n      z: 2\n",
        ),
        (
            "  old: {{ .Release.Name }}\n  a: 1\n",
            [Remove(("old",)), Set(("new", "name"), "release-name")],
            "  a: 1\n  new:\n    name: {{ .Release.Name }}\n",
        ),
        ('  old: {{ "rsa" }}\n', [Remove(("old",)), Set(("new",), "RSA")], None),
        ("  a: {{ add 1 1 }}\n", [Set(("a",), 3)], None),
        (LOOP.format(""), [Set(("l", 0, "b"), 1), Set(("l", 1, "b"), 1)], LOOP.format("    b: 1\n")),
        (LOOP.format(""), [Set(("l", 0, "b"), 1), Set(("l", 1, "b"), 2)], None),
        (
            "  x:\n    old: {{ add 1 1 }}\n  z:\n    old: {{ mul 1 2 }}\n    k: 0\n",
            [Remove(("x",)), Remove(("z", "old")), Set(("z", "new", "n1"), 2)],
            "  z:\n    k: 0\n    new:\n      n1: {{ mul 1 2 }}\n",
        ),
        ("  a: 1\n", [Set(("b",), "release-name-web")], None),
    ],
)
def test_templates_are_edited_as_text(before, edits, after):
    result = patched(chart(template=HEAD + before), *(edit._replace(field=("spec", *edit.field)) for edit in edits))
    assert (result and result[MAIN]) == (after and HEAD + after)


def test_an_action_is_never_written_into_the_values():
    files = chart(values='ns: ""\n', template=config_map("  ns: {{ .Values.ns }}"))
    after = patched(files, Set(("data", "ns"), "{{ .Release.Namespace }}"))
    assert after == files | {MAIN: config_map("  ns: {{ .Release.Namespace }}")}


@pytest.mark.parametrize(
    ("values", "place"), [("web:\n  securityContext: {}\n", ("web/values.yaml", 2)), ("web:\n  a: 1\n", (MAIN, 20))]
)
def test_an_absent_field_is_told_in_the_values_only_if_they_have_a_place_for_it(values, place):
    guarded = "{{- with .Values.web.securityContext }}\n          securityContext: {{ toJson . }}\n{{- end }}\n"
    files = chart(values=values, template=DEPLOYMENT.partition("          securityContext:")[0] + guarded)
    field = (*CONTAINER, "securityContext", "runAsNonRoot")
    assert only_resource(files).origin.locate(field)[:2] == place
    assert "  securityContext:\n    runAsNonRoot: true\n" in patched(files, Set(field, True))["web/values.yaml"]


def test_a_renamed_key_keeps_its_actions():
    files = chart(template=HEAD + "  old: {{ toYaml (list 1) | nindent 2 }}\n")
    resource = only_resource(files)
    (patch,) = resource.origin.patches([Remove(("spec", "old")), Set(("spec", "new"), resource.data["spec"]["old"])])
    assert [edit.text for edit in patch] == ["  new: {{ toYaml (list 1) | nindent 2 }}\n"]
