import pytest

from tests.rules.chart.builders import chart, found, review

GUARDED = "{{- if .Values.n }}\n  replicas: {{ .Values.n }}\n  {{- end }}"


def workload(lines, values="'n': 2", **files):
    template = f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  {lines}\n"
    return chart(values, files={"templates/main.yaml": template, **files})


@pytest.mark.parametrize(
    "lines",
    [
        GUARDED,
        "{{- with .Values.n }}\n  revisionHistoryLimit: {{ . }}\n  {{- end }}",
        "{{- if and (not .Values.auto) .Values.n }}\n  replicas: {{ .Values.n | int }}\n  {{- end }}",
        "replicas: {{ .Values.n | default 1 }}",
        'replicas: {{ pluck "n" .Values.global .Values | compact | first | default 1 }}',
    ],
)
def test_a_zero_that_is_dropped(lines):
    assert found(workload(lines)) == [("zero-ignored", lines.partition("\n")[0])]


@pytest.mark.parametrize(
    "head",
    [
        workload('{{- if hasKey .Values "n" }}\n  replicas: {{ .Values.n }}\n  {{- end }}'),
        workload("{{- if or .Values.n (eq (int .Values.n) 0) }}\n  replicas: {{ .Values.n }}\n  {{- end }}"),
        workload(GUARDED.replace("{{- end", "{{- else }}\n  replicas: 0\n  {{- end")),
        workload(GUARDED.replace("replicas", "nodePort")),
        workload("replicas: {{ .Values.n | default 0 }}"),
        workload('replicas: {{ dig "n" 1 .Values.AsMap }}'),
        workload(GUARDED, "'n': 0"),
        workload(GUARDED, "# 0 leaves it to an autoscaler.\n'n': 2"),
        workload(GUARDED, **{"values.schema.json": '{"properties": {"n": {"minimum": 1}}}'}),
        chart("'n': 2", f"|\n  {GUARDED}"),
    ],
)
def test_a_zero_that_is_kept_or_means_unset(head):
    assert found(head) == []


def test_an_old_guard_is_not_told_again():
    assert found(workload(f"paused: false\n  {GUARDED}"), workload(GUARDED)) == []


@pytest.mark.parametrize(("field", "severity"), [("minAvailable", "notice"), ("maxUnavailable", "warning")])
def test_only_a_budget_that_protects_nothing_is_left_out_instead(field, severity):
    budget = "apiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata:\n  name: web\nspec:\n  "
    head = chart("'n': 2", files={"templates/main.yaml": budget + GUARDED.replace("replicas", field) + "\n"})

    assert [it.severity for it in review(head).findings if it.rule == "chart/zero-ignored"] == [severity]


@pytest.mark.parametrize(("staged", "count"), [(GUARDED, 0), ("replicas: 1", 1)])
def test_a_release_that_takes_the_guard_over_from_a_copy_of_the_chart(staged, count):
    staging = {f"staging/{path}": text for path, text in workload(staged).items()}

    assert len(found(staging | workload(GUARDED), staging | workload("replicas: 1"))) == count


@pytest.mark.parametrize(("path", "count"), [("web.deployment.size", 0), ("cache.size", 1)])
def test_an_old_guard_whose_value_is_regrouped(path, count):
    values = "web: {size: 2, deployment: {size: 2}}\ncache: {size: 2}"
    base, head = (workload(GUARDED.replace(".Values.n", f".Values.{it}"), values) for it in ("web.size", path))

    assert [rule for rule, _ in found(head, base)].count("zero-ignored") == count
