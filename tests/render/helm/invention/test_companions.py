"""Two fields that clash under invented values, where a user would set one more."""

import pytest

from tests.harness import review
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart
from tests.render.helm.test_openshift import only_if

SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: {{ .Chart.Name }} }\nspec:\n  ports: [{port: 80}]\n"
LOCAL = only_if(".Values.new", "  externalTrafficPolicy: Local\n")
PROBE = DEPLOYMENT + "          livenessProbe:\n"
HTTP, TCP = "            httpGet: {port: 80}\n", only_if(".Values.new", "            tcpSocket: {port: 80}\n")
MOUNT = only_if(".Values.new", "          volumeMounts:\n          - name: %s\n            mountPath: /a\n")
PORT = "          - name: web\n            containerPort: %d\n"
OLD = VALUES + "type: ClusterIP\nold: true\nip: None\n"


def rules(template, lines, old_values=OLD):
    report = review(
        chart(values=OLD + "new: false\n", template=template + lines), chart(values=old_values, template=template)
    )
    return [it.rule for it in report.findings if it.values]


@pytest.mark.parametrize(
    ("template", "lines", "is_told"),
    [
        (SERVICE + "  type: {{ .Values.type }}\n", LOCAL, False),
        (SERVICE + "  type: ClusterIP\n", LOCAL, True),
        (PROBE + only_if(".Values.old", HTTP), TCP, False),
        (SERVICE + "  clusterIP: {{ .Values.ip }}\n", only_if(".Values.new", "  type: LoadBalancer\n"), False),
        (SERVICE + "  clusterIP: None\n", only_if(".Values.new", "  type: LoadBalancer\n"), True),
        (SERVICE, only_if(".Values.new", "  sessionAffinity: {{ .Values.type }}\n"), True),
        (PROBE + HTTP, TCP, True),
        (DEPLOYMENT, MOUNT % "{{ lower .Values.type }}", False),
        (DEPLOYMENT, MOUNT % "data", True),
        (
            DEPLOYMENT + "          ports:\n" + only_if(".Values.old", PORT % 80),
            only_if(".Values.new", PORT % 81),
            False,
        ),
        (DEPLOYMENT + "          ports:\n" + PORT % 80, only_if(".Values.new", PORT % 81), True),
    ],
)
def test_a_new_value_is_at_fault_only_if_no_other_mends_it(template, lines, is_told):
    assert rules(template, lines) == ["object/invalid"] * is_told


def test_values_that_worked_before_need_no_other():
    assert rules(SERVICE + "  type: {{ .Values.type }}\n", LOCAL, OLD + "new: false\n") == ["object/invalid"]


@pytest.mark.parametrize(("condition", "is_told"), [(".Values.old", False), ("true", True)])
def test_a_field_of_the_kind_that_a_new_value_replaces(condition, is_told):
    template = DEPLOYMENT + only_if(condition, "  strategy: {type: Recreate}\n")
    chosen = template.replace("Deployment", "{{ .Values.kind }}")
    chosen += only_if('eq .Values.kind "StatefulSet"', "  serviceName: web\n")

    report = review(chart(values=OLD + "kind: Deployment\n", template=chosen), chart(values=OLD, template=template))

    assert [it.rule for it in report.findings] == ["object/unknown-field"] * is_told


@pytest.mark.parametrize(("other", "rules"), [("/b", ["object/invalid"]), ("{{ .Values.folder }}", [])])
def test_an_empty_field_is_new_only_where_the_values_were_enough_before(other, rules):
    def mounting(*paths):
        mounts = "".join(f"          - name: a\n            mountPath: '{it}'\n" for it in paths)
        lines = only_if(".Values.x", f"          volumeMounts:\n{mounts}      volumes: [{{name: a, emptyDir: {{}}}}]\n")
        return chart(values=VALUES + "x: false\nfolder: ''\nfile: ''\n", template=DEPLOYMENT + lines)

    report = review(mounting("{{ .Values.file }}", other), mounting("/a", other))

    assert [it.rule for it in report.findings] == rules


SCALER = "apiVersion: autoscaling/%s\nkind: HorizontalPodAutoscaler\nmetadata: {name: a}\nspec:\n  maxReplicas: %s\n"
SCALER += "  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}\n"


@pytest.mark.parametrize(("most", "rules"), [("0", []), ("-1", ["object/invalid"])])
def test_a_default_of_zero_is_left_to_users(most, rules):
    template = only_if(".Values.x", SCALER % ("v2", "{{ .Values.most }}"))

    report = review(chart(values=f"x: false\nmost: {most}\n", template=template), chart(template=""))

    assert sorted({it.rule for it in report.findings}) == rules


@pytest.mark.parametrize(("before", "rules"), [(-1, []), (3, ["object/invalid"])])
def test_a_number_that_the_old_version_of_an_object_had_too(before, rules):
    report = review({"a.yaml": SCALER % ("v2", -1)}, {"a.yaml": SCALER % ("v2beta1", before)})

    assert sorted({it.rule for it in report.findings}) == rules


@pytest.mark.parametrize(
    ("lines", "is_told"),
    [
        ("  {{- with .Values.spec }}\n  {{- toYaml . | nindent 2 }}\n  {{- end }}\n", False),
        ("  {{- with .Values.spec }}\n  behavior:\n    {{- toYaml . | nindent 4 }}\n  {{- end }}\n", True),
    ],
)
def test_a_required_field_that_users_paste_in(lines, is_told):
    scaler = "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata:\n  name: web\nspec:\n"
    scaler += "  scaleTargetRef:\n    apiVersion: apps/v1\n    kind: Deployment\n    name: web\n"
    head = chart(values=OLD + "new: false\nspec: {}\n") | {
        "web/templates/a.yaml": only_if(".Values.new", scaler + lines)
    }

    report = review(head, chart(values=OLD))

    assert ("object/invalid" in [it.rule for it in report.findings]) == is_told


def test_a_pattern_is_not_taken_for_a_value():
    test, values = r'regexMatch "^[0-9]+\\.[0-9]+" .Values.tag', OLD + 'tag: ""\n'
    lines = only_if(test, "  sessionAffinity: None\n") + '  externalIPs: ["10.0.0.1{{ .Values.tag }}"]\n'

    report = review(chart(values=values, template=SERVICE + lines), chart(values=values, template=SERVICE))

    assert [it.message for it in report.findings] == []
