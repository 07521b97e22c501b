import pytest

from rules.lib.gotemplate.flow import Flow
from rules.lib.gotemplate.nodes import Text
from rules.lib.gotemplate.syntax import parse
from rules.lib.gotemplate.terms import ANY, Constant, Value, call


def followed(text):
    tree = parse(text)
    flow = Flow([tree])
    flow.follow(tree)
    return flow, tree


def whole(text):
    flow, _ = followed(text)
    assert flow.is_complete
    return {".".join(map(str, read.path)).replace(ANY, "*") for read in flow.reads if read.use == "whole"}


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("{{ .Values.a.b | quote }}", {"a.b"}),
        ("{{ if .Values.a }}x{{ end }}{{/* .Values.b }} */}}", set()),
        ("{{ with .Values.a }}{{ .b }}{{ $.Values.c }}{{ else }}{{ .Values.d }}{{ end }}", {"a.b", "c", "d"}),
        ("{{ with .Values.a }}{{ else with .Values.b }}{{ .c }}{{ end }}", {"b.c"}),
        ("{{ range $k, $v := .Values.a }}{{ $v.b }}{{ .c }}{{ end }}", {"a.*.b", "a.*.c"}),
        ('{{ index .Values "a-b" "c" }}{{ get .Values.d "e" }}{{ (index .Values.f 0).g }}', {"a-b.c", "d.e", "f.0.g"}),
        ('{{ .Values.a | dig "b" "c" .Values.d }}', {"a.b.c", "d"}),
        ("{{ (.Values.a | default .Values.b).c }}{{ (default dict .Values.d).e }}", {"a.c", "b.c", "d.e"}),
        ("{{ $x := .Values.a }}{{ if 1 }}{{ $x = .Values.b }}{{ end }}{{ $x.c }}", {"a.c", "b.c"}),
        ("{{ $x := .Values.a }}{{ if 1 }}{{ $x := .Values.b }}{{ end }}{{ $x.c }}", {"a.c"}),
        (
            '{{ define "h" }}{{ .v.b }}{{ $.top.Values.c }}{{ end }}{{ include "h" (dict "v" .Values.a "top" $) }}',
            {"a.b", "c"},
        ),
        ('{{ define "h" }}{{ (index . 1).b }}{{ end }}{{ template "h" list $ .Values.a }}', {"a.b"}),
        ('{{ block "h" .Values.a }}{{ .b }}{{ end }}', {"a.b"}),
        ('{{ define "h" }}{{ include "h" .next }}{{ end }}{{ include "h" .Values.a }}', {"a.next"}),
        ('{{ include "elsewhere" (dict "v" .Values.a "top" $) }}', {"a"}),
        ('{{ range list "a" "b" }}{{ (index $.Values .).c }}{{ end }}', {"a.c", "b.c"}),
        ("{{ (index .Values .Release.Name).c }}", {"*.c"}),
        ('{{ $d := dict }}{{ $_ := set $d "top" $ }}{{ $d.top.Values.a }}', {"a"}),
        ("{{ (mustMergeOverwrite (deepCopy .Values.a) .Values.b).c }}", {"a.c", "b.c"}),
        ("{{ .Subcharts.db.Values.a }}", {"db.a"}),
        ("{{ toYaml . }}", {""}),
        ("{{ divf .Values.a 0x1p20 }}", {"a"}),
        ("{{ tpl .Values.a . }}", {"a"}),
    ],
)
def test_which_values_are_used_whole(text, paths):
    assert whole(text) == paths


def test_the_way_to_a_line_of_a_helper_holds_the_conditions_of_its_caller():
    flow, tree = followed(
        '{{ define "h" }}{{ if eq .kind "a" }}{{ else if .on }}HERE{{ end }}{{ end }}'
        '{{ with .Values.x }}{{ include "h" . }}{{ end }}'
    )
    [way] = flow.ways_to(tree, tree.text.index("HERE"))
    assert [(each.term, each.holds) for each in way.conditions] == [
        (Value(("x",)), True),
        (call("eq", Value(("x", "kind")), Constant("a")), False),
        (Value(("x", "on")), True),
    ]


def test_a_read_has_its_place():
    flow, tree = followed("a: {{ default 1 .Values.b.c }}")
    assert [tree.text[read.start : read.end] for read in flow.reads if read.use == "named"] == [".Values.b.c"]


def test_trim_markers_take_white_space_and_a_minus_sign_does_not():
    tree = parse("a \n{{- 1 -}}\n b {{-3}} c")
    assert [node.printed for node in tree.body if isinstance(node, Text)] == ["a", "b ", " c"]


@pytest.mark.parametrize(
    "text",
    [
        "{{ if 1 }}",
        "{{ end }}",
        "{{ (a }}",
        "{{ a) }}",
        "{{ a",
        "{{",
        "{{ }}",
        "{{ define 1 }}",
        "{{" + "(" * 5000 + "}}",
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_template_is_not_complete(text):
    flow, tree = followed(text)
    assert tree.problem
    assert not flow.is_complete


def test_a_term_that_doubles_with_each_line_stays_small():
    assert whole("{{ $x := .Values.a }}" + "{{ $x = list $x $x }}" * 200 + "{{ $x }}") == {"a"}


def test_a_file_that_two_flows_share_gets_the_helpers_of_each():
    shared = parse('{{ include "a" . }}{{ .Values.own }}')

    def paths(helpers):
        flow = Flow([shared, parse(helpers)])
        flow.follow(shared)
        return [read.path for read in flow.reads if read.use == "whole"], len(flow.unfollowed)

    assert paths('{{ define "a" }}{{ .Values.old }}{{ end }}') == ([("old",), ("own",)], 0)
    assert paths('{{ define "a" }}{{ .Values.new }}{{ end }}') == ([("new",), ("own",)], 0)
    assert paths("") == ([("own",)], 1)
