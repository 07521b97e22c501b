"""The values that are found for a condition. Helm confirms that each set makes it true."""

import pytest

from tests.render.helm.charts import chart, config_map, depends_on, render

HELPERS = """
{{- define "is.on" }}{{ if or .Values.a .Values.b }}true{{ end }}{{ end }}
{{- define "mode" }}{{ if .Values.a }}
{{- $_ := set . "mode" "ha" }}{{ else }}{{ $_ := set . "mode" "one" }}{{ end }}{{ end }}
"""
VALUES = """\
a: false
b: false
enabled: true
kind: Deployment
count: 1
hosts: []
free: {}
  # retries: 3
  # backoff: slow
level: ""
"""
TWO_HOSTS = {"hosts": [{"host": "my-host-a.example.com"}, {"host": "my-host-b.example.com"}]}
SCHEMA = '{"properties": {"level": {"enum": ["", "debug"]}}}'


@pytest.mark.parametrize(
    ("opening", "values"),
    [
        ("if and .Values.a (not .Values.enabled)", {"a": True, "enabled": False}),
        ('if ne .Values.kind "Deployment"', {"kind": "StatefulSet"}),
        ("if gt (int .Values.count) 1", {"count": 2}),
        ('if eq (include "is.on" .) "true"', {"a": True}),
        ('template "mode" . }}{{ if eq .mode "ha"', {"a": True}),
        ("$on := false }}{{ if .Values.b }}{{ $on = true }}{{ end }}{{ if $on", {"b": True}),
        ("range .Values.hosts }}{{ .host | trunc 0 }}{{ end }}{{ if .Values.hosts", TWO_HOSTS),
        ("with .Values.free }}{{ toYaml . | trunc 0", {"free": {"retries": 3, "backoff": "slow"}}),
        ("with .Values.level }}{{ trunc 0 .", {"level": "debug"}),
        ('if semverCompare ">=2.1.0" (regexFind "[0-9.]+" (.Values.tag | default "1.0.0"))', {"tag": "2.1.0"}),
        (
            "with .Values.web }}{{ with (.tls).up }}{{ end }}{{ end }}{{ if ((.Values.web).tls).up",
            {"web": {"tls": {"up": True}}},
        ),
        ('if eq (typeOf .Values.other) "bool"', {"other": True}),
        ('if eq "string" (printf "%T" .Values.free)', {"free": "my-free"}),
        ('if .Capabilities.APIVersions.Has "example.com/v1"', {}),
    ],
)
def test_the_fewest_values(opening, values):
    template = f"{{{{ {opening} }}}}\n{config_map('  a: b')}{{{{ end }}}}"
    files = chart({"templates/_a.tpl": HELPERS, "values.schema.json": SCHEMA}, values=VALUES, template=template)

    unit = next(unit for unit in render(files, touched=["web/templates/main.yaml"]).units if unit.resources)

    assert unit.values == values


def test_a_subchart_that_is_off():
    parent = chart(metadata=depends_on("db", condition="db.enabled"), values="db: {enabled: false}\n", template="")
    files = parent | chart(folder="web/charts/db", values="", template=config_map("  a: {{ .Chart.Name }}"))

    assert [unit.values for unit in render(files).units if unit.resources] == [{"db": {"enabled": True}}]


@pytest.mark.parametrize(
    ("demand", "keys"),
    [
        ('{{ if eq (include "is.off" .) "true" }}{{ fail "it is off" }}{{ end }}', ["a"]),
        (
            '{{ if not .Values.hosts }}{{ fail "no hosts" }}{{ end }}{{ range .Values.hosts }}'
            '{{ if not (fromYaml (tpl (toYaml .) $)).url }}{{ fail "no address" }}{{ end }}{{ end }}',
            ["hosts"],
        ),
        ('{{ if not (toYaml .Values.db | contains "my-") }}{{ fail "Please set db.host first." }}{{ end }}', ["db"]),
    ],
)
def test_a_charts_demands_are_met(demand, keys):
    helpers = '{{ define "is.off" }}{{ or .forced (not .Values.a) }}{{ end }}'
    values = VALUES + 'db: {host: ""}\n'
    files = chart({"templates/_a.tpl": helpers}, values=values, template=demand + config_map("  a: b"))

    assert [*next(unit for unit in render(files).units if unit.resources).values] == keys


@pytest.mark.parametrize("enabled", ["false", "true"])
def test_a_missing_dependency_that_is_asked_for_a_name_and_a_value(enabled):
    body = '  a: {{ include "db.primary.fullname" .Subcharts.db }}\n  b: {{ .Values.db.image.tag }}'
    body += '\n  c: {{ include "common.names.fullname" . }}'
    body += '\n  d: {{ include "db.v1.username" dict }}@db:{{ include "db.v1.service.port" dict }}'
    template = f"{{{{ if .Values.db.enabled }}}}\n{config_map(body)}{{{{ end }}}}"
    files = chart(
        metadata=depends_on("db", condition="db.enabled"), values=f"db: {{enabled: {enabled}}}", template=template
    )

    (resource,) = (resource for unit in render(files).units for resource in unit.resources)

    assert resource.data["data"] == {
        "a": "db-primary",
        "b": "my-tag",
        "c": "release-name-web",
        "d": "v1-username@db:8123",
    }


def test_a_key_that_a_loop_looks_up_in_another_mapping():
    loop = "{{ range $key, $_ := .Values.ports }}{{ if hasKey $.Values.nodePorts $key }}\n  b: c{{ end }}{{ end }}"
    files = chart(values="ports: {http: 80}\nnodePorts: {}\n", template=config_map("  a: b" + loop))

    assert any("b" in it.data["data"] for unit in render(files).units for it in unit.resources)


def test_a_key_that_a_loop_looks_for():
    loop = '{{ range $key, $it := .Values.inputs }}{{ if eq $key "statsd" }}\n  b: {{ $it.address }}{{ end }}{{ end }}'

    rendering = render(chart(values="inputs: {cpu: {}}\n", template=config_map(f"  a: a{loop}")))

    assert [it.values for it in rendering.units if it.invented] == [{"inputs": {"statsd": {"address": "my-address"}}}]


def test_a_computed_key_leaves_the_words_beside_a_section_alone():
    lines = "{{ if (index .Values.stores .Values.stores.use).tls }}\n  b: b{{ end }}"

    rendering = render(chart(values="stores: {use: main, main: {tls: false}}\n", template=config_map(f"  a: a{lines}")))

    assert [it.values for it in rendering.units if it.invented] == [{"stores": {"main": {"tls": True}}}]


def test_an_extra_object_may_be_a_text():
    template = '{{ range .Values.extraManifests }}\n---\n{{ if typeIs "string" . }}{{ tpl . $ }}{{ end }}\n{{ end }}'

    rendering = render(chart(values="extraManifests: []\n", template=template))

    assert (rendering.gaps, {it.kind for unit in rendering.units for it in unit.resources}) == ([], {"ConfigMap"})


def test_the_lines_after_a_nil_pointer_are_rendered_too():
    template = f"{{{{ if .Values.a }}}}\n{config_map('  a: {{ .Values.cloud.zone }}')}{{{{ end }}}}"

    units = [unit for unit in render(chart(values=VALUES, template=template)).units if unit.invented]

    assert [(bool(it.failure), len(it.resources)) for it in units] == [(True, 0), (False, 1)]


@pytest.mark.parametrize("refusal", ['fail "give a number"', 'required "give a number" nil'])
def test_a_field_whose_type_is_checked(refusal):
    check = f'{{{{ if not (typeIs "float64" .slots) }}}}{{{{ {refusal} }}}}{{{{ end }}}}'
    loop = f"{{{{ range .Values.pools }}}}{check}\n  {{{{ .name }}}}: {{{{ quote .slots }}}}{{{{ end }}}}"

    rendering = render(chart(values="pools: []\n", template=config_map(f"  a: a{loop}")))

    assert [pool["slots"] for it in rendering.units if it.invented for pool in it.values["pools"]] == [7, 7]


@pytest.mark.parametrize("message", ["Not '%s'. Valid values are: warn, info", "level must be 'warn' or 'info'%.0s"])
def test_a_word_that_a_refusal_offers(message):
    check = f'{{{{ if not (regexMatch "^(warn|info)$" .) }}}}{{{{ fail (printf "{message}" .) }}}}{{{{ end }}}}'
    template = config_map(f"  a: a{{{{ with .Values.level }}}}{check}\n  b: {{{{ . }}}}{{{{ end }}}}")

    rendering = render(chart(values="level: ''\n", template=template))

    assert [it.values for it in rendering.units if it.invented] == [{"level": "warn"}]
