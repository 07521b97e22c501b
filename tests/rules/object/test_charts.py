import pytest

from tests.harness import fixed, review, tier_of
from tests.rules.object.builders import DEPLOYMENT, TEMPLATE, changed, chart, of_family


@pytest.mark.parametrize(
    ("old", "new", "mended"),
    [
        ("value: info", "value: {{ .Values.count }}", "value: {{ .Values.count | quote }}"),
        ("replicas: 2", "replicas: {{ .Values.count | quote }}", "replicas: {{ .Values.count }}"),
        ("replicas: 2", 'replicas: "{{ .Values.count }}"', "replicas: {{ .Values.count }}"),
    ],
)
def test_quotes_are_mended_in_the_template(old, new, mended):
    head = chart(changed(old, new), "count: 30\n")
    [finding] = of_family(head)

    assert finding.location.path == TEMPLATE
    assert fixed(head, finding, "safe") == head | {TEMPLATE: changed(old, mended)}


def test_too_small_an_indent_is_one_comment_on_the_template_with_no_patch_to_the_values():
    def files(indent):
        action = f"            {{{{- toYaml .Values.resources | nindent {indent} }}}}\n"
        template = changed("            limits:\n              memory: 128Mi\n", action)
        return chart(template, "resources:\n  requests: {cpu: 1}\n  limits: {cpu: 2}\n")

    [comment] = review(
        files(10),
        files(12),
    ).comments

    assert [(it.location[:2], tier_of(it)) for it in comment.findings] == [((TEMPLATE, 23), None)] * 2


def test_a_value_that_is_left_to_users_is_an_error_only_if_the_base_had_it():
    template = changed("example.com/web:1.0", "{{ .Values.image }}")
    blank, given = chart(template, 'image: ""\n'), chart(template, "image: example.com/web:1.0\n")

    assert [it.severity for it in of_family(blank)] == ["warning"]
    assert [it.severity for it in of_family(blank, given)] == ["error"]


def test_so_is_one_that_go_prints_as_nil():
    probe = "          startupProbe:\n            tcpSocket:\n              port: {{ toString .Values.port }}\n"
    template = changed("          env:\n", f"{probe}          env:\n")

    assert [it.severity for it in of_family(chart(template, "port:\n"))] == ["warning"]


def test_a_repeated_variable_is_refused_only_where_helm_installs_it():
    twice = changed("          env:\n", "          env:\n            - name: LEVEL\n", DEPLOYMENT)
    [finding] = of_family(chart(twice))

    assert finding.error.endswith('.env: duplicate entries for key [name="LEVEL"]')
    assert of_family({"app.yaml": twice}) == []


def test_an_api_version_that_trimming_glues_to_a_comment_is_told():
    template = "# The app.\n{{- if true -}}\n" + DEPLOYMENT + "{{- end }}\n"
    [finding] = of_family(chart(template))

    assert (finding.location.path, finding.error) == (TEMPLATE, "error validating data: apiVersion not set")
    assert of_family(chart(template, "a: 1\n"), chart(template)) == []


def test_no_patch_quotes_what_go_prints_with_an_exponent():
    head = chart(changed("value: info", "value: {{ .Values.count }}"), "count: 10000000\n")
    [finding] = of_family(head)

    assert tier_of(finding) is None


@pytest.mark.parametrize(("length", "severity"), [(55, "warning"), (60, "error")])
def test_a_name_that_is_too_long_only_for_some_releases(length, severity):
    name = "{{ .Release.Name }}-" + "a" * length
    service = f"apiVersion: v1\nkind: Service\nmetadata:\n  name: {name}\nspec: {{ports: [{{port: 80}}]}}\n"

    assert [it.severity for it in of_family(chart(service, ""))] == [severity]


@pytest.mark.parametrize(("path", "severity"), [("ci/env-values.yaml", "warning"), ("values.yaml", "error")])
def test_a_repeated_variable_that_only_the_charts_tests_set(path, severity):
    template = changed("value: info\n", "value: info\n            - {name: {{ .Values.name }}, value: a}\n")
    head = chart(template, "name: OTHER\n") | {f"chart/{path}": "name: LEVEL\n"}

    assert [it.severity for it in of_family(head)] == [severity]
