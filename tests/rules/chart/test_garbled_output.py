from tests.harness import review
from tests.programs import require
from tests.rules.chart.builders import chart

LINES = {
    "b": '{{ printf ":%d" .Values.port }}',
    "c": '{{ printf "%s-%s" "a" }}',
    "d": "{{ .Values.labels }}",
    "e": "{{ .Values.limit }}",
    "f": "{{ toString .Values.absent }}",
    "whole": '{{ printf ":%v" .Values.port }} {{ int64 .Values.limit }}',
    "written": "map[string]string map[x:y] 2e+06",
}


def test_what_helm_really_prints():
    require("helm")
    body = "x" + "".join(f"\n  {key}: '{line}'" for key, line in LINES.items())
    report = review(chart("port: 80\nlimit: 1000000\nlabels: {k: v}\n", body))
    assert {each.rule for each in report.findings} == {"chart/garbled-output"}
    assert sorted(each.message.split("`")[3] for each in report.findings) == sorted(
        ["%!d(float64=80)", "%!s(MISSING)", "map[k:v]", "1e+06", "<nil>"]
    )
