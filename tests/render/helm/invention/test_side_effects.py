"""Faults in lines that a change leaves as written, and that show only with other values."""

import pytest

from tests.harness import review
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart
from tests.render.helm.test_openshift import only_if

MOUNT = "          volumeMounts: [{name: tls, mountPath: /tls}]\n"
VOLUME = "      volumes: [{name: tls, emptyDir: {}}]\n"
SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: {{ .Values.service.type }}
  ports:
    - port: 80
"""
INGRESS = """\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  rules:
    - host: {{ .Values.host | quote }}
  defaultBackend:
    service: {name: web, port: {number: 80}}
"""


def told(old, new, values):
    head, base = (chart(values=VALUES + values, template=DEPLOYMENT + it) for it in (new, old))
    return faults(review(head, base))


def faults(report):
    assert report.skipped == ()
    return [(it.rule, it.severity, it.values) for it in report.findings if not it.rule.startswith("chart/value-")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("or .Values.tls .Values.disk", ".Values.disk"),
        ("or .Values.disk .Values.tls", "and .Values.disk .Values.tls"),
        (".Values.tls", ".Values.disk"),
        (".Values.tls", "and .Values.tls .Values.disk"),
    ],
)
def test_a_condition_that_no_longer_holds_for_some(old, new):
    old, new = (only_if(".Values.tls", MOUNT) + only_if(it, VOLUME) for it in (old, new))

    assert told(old, new, "tls: false\ndisk: false\n") == [("object/invalid", "error", {"tls": True})]


def test_a_condition_that_goes():
    volume = only_if(".Values.tls", VOLUME)

    found = told(only_if(".Values.tls", MOUNT) + volume, MOUNT + volume, "tls: true\n")

    assert found == [("object/invalid", "error", {"tls": False})]


def test_conditions_that_change_together():
    old, new = (only_if(it, MOUNT) + only_if(it, VOLUME) for it in (".Values.tls", "and .Values.tls .Values.disk"))

    assert told(old, new, "tls: true\ndisk: true\n") == []


def test_a_comparison_that_goes():
    port = "      nodePort: 30080\n"
    guarded = only_if('eq .Values.service.type "NodePort"', port)
    head, base = (chart(values="service: {type: NodePort}\n", template=SERVICE + it) for it in (port, guarded))

    assert faults(review(head, base)) == [("object/invalid", "error", {"service": {"type": "ClusterIP"}})]


@pytest.mark.parametrize(
    ("line", "values", "shown_by"),
    [
        ("          env:\n          - name: A\n            value: {{ .Values.x | quote }}", "x: a.b", [{"x": "1234"}]),
        ("          env:\n          - name: A\n            value: {{ .Values.x | quote }}", "x: info", []),
        ("          imagePullPolicy: {{ .Values.x | quote }}", "x: Always", []),
        (
            "      nodeSelector:\n{{- range $k, $v := .Values.x }}\n        {{ $k }}: {{ $v | quote }}\n{{- end }}",
            "x: {a: b.c}",
            [{"x": {"a": "1234"}}],
        ),
    ],
)
def test_quotes_that_go_from_a_free_text(line, values, shown_by):
    found = told(line + "\n", line.replace(" | quote", "") + "\n", values + "\n")

    assert found == [("object/wrong-type", "warning", it) for it in shown_by]


def with_ingress(service=SERVICE, ingress=INGRESS):
    files = {"templates/ingress.yaml": only_if(".Values.ingress", ingress)}
    return chart(files, values="service: {type: ClusterIP}\ningress: false\nhost: a.example.com\n", template=service)


def test_a_wildcard_host_needs_its_quotes():
    report = review(with_ingress(ingress=INGRESS.replace(" | quote", "")), with_ingress())

    assert faults(report) == [("yaml/invalid", "warning", {"ingress": True, "host": "*.example.com"})]


@pytest.mark.parametrize(("old", "new"), [("port: 80", "port: 8080"), ("name: web", "name: site")])
def test_a_service_leaves_behind_an_ingress_that_is_off(old, new):
    report = review(with_ingress(SERVICE.replace(old, new)), with_ingress())

    assert faults(report) == [("reference/missing", "error", {"ingress": True})]


def test_the_branch_for_a_release_named_after_its_chart_is_not_listed():
    lines = (
        'define "name"',
        "if contains .Chart.Name .Release.Name",
        ".Release.Name",
        "else",
        ".Chart.Name",
        "end",
        "end",
    )
    helper = "".join(f"{{{{- {line} }}}}\n" for line in lines)
    template = 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ include "name" . }}\n'

    assert review(chart({"templates/_helpers.tpl": helper}, template=template), {"README.md": ""}).skipped == ()


def test_a_key_that_a_condition_already_writes():
    old = only_if(".Values.x", "      hostname: a\n")

    assert told(old, old + "      hostname: b\n", "x: false\n") == [("yaml/duplicate-key", "error", {"x": True})]


def test_a_text_of_several_lines_that_loses_its_indent():
    old = "          args:\n          - |\n            {{- .Values.x | nindent 12 }}\n"
    new = old.replace("{{- .Values.x | nindent 12 }}", "{{ .Values.x }}")

    assert told(old, new, "x: echo 1\n") == [("yaml/invalid", "warning", {"x": "my-a\nmy-b"})]


def test_a_name_that_no_longer_follows_its_value():
    name = "{{ .Values.account | default .Release.Name }}"
    files = {"templates/account.yaml": f"apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n"}
    head, base = (
        chart(files, values=VALUES + "account: ''\n", template=f"{DEPLOYMENT}      serviceAccountName: {it}\n")
        for it in ("{{ .Release.Name }}", name)
    )

    assert faults(review(head, base)) == [("reference/missing", "warning", {"account": "my-account"})]


def test_a_prefix_that_is_made_up_for_a_test_is_no_image():
    whole = '          image: "{{ .Values.path }}:1"\n'
    choice = '{{- if hasPrefix "/" .Values.path }}\n' + whole.replace('"{{', '"example.com{{') + "{{- else }}\n"
    template = DEPLOYMENT.replace("          image: example.com/web:1\n", choice + whole + "{{- end }}\n")
    values = f"{VALUES}path: example.com/web\n"
    last, following = (chart(template=template, values=values, folder=f"charts/v1.{it}.0/web") for it in (1, 2))

    assert review(last | following, last).findings == []
