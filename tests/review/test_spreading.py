"""A chart's old fault is not told again for one more pod."""

import pytest

from tests.harness import review, rules_of
from tests.programs import require
from tests.render.helm.charts import DEPLOYMENT, VALUES, chart

NAMED = DEPLOYMENT.replace("{{ .Release.Name }}-{{ .Chart.Name }}", "NAME")
WORKER = NAMED.replace("NAME", "{{ $name }}").replace(".Values", "$.Values")
LOOP = "{{- range $name, $_ := .Values.workers }}\n---\n" + WORKER + "{{- end }}\n"
LAX = VALUES.replace("  allowPrivilegeEscalation: false\n", "")


@pytest.fixture(autouse=True)
def helm():
    require("helm")


def test_a_loop_that_prints_one_more_pod():
    base, head = (chart(template=LOOP, values=f"{LAX}workers: {it}\n") for it in ("{a: 1}", "{a: 1, b: 1}"))

    assert rules_of(review(base, {})) == ["security/privilege-escalation"]
    assert rules_of(review(head, base)) == []


def test_a_further_pod_that_is_written_out_is_news():
    first, second = (NAMED.replace("NAME", it).replace("example.com/web", it) for it in "ab")
    base, head = (chart(template=it, values=LAX) for it in (first, f"{first}---\n{second}"))

    assert [(it.rule, it.name) for it in review(head, base).findings] == [("security/privilege-escalation", "b")]


def test_a_new_pod_that_takes_an_old_value():
    values = VALUES.replace("false", "true")
    job = {"templates/other.yaml": NAMED.replace("NAME", "other").replace("example.com/web", "other")}

    assert rules_of(review(chart(values=values), {})) == ["security/privilege-escalation"]
    assert rules_of(review(chart(job, values=values), chart(values=values))) == []


def test_a_template_that_is_split_in_two():
    def template(name):
        return NAMED.replace("NAME", name)

    base = chart({"templates/worker.yaml": template("worker")}, values=LAX, template=None)
    head = chart({f"templates/{it}.yaml": template(it) for it in ("fast", "slow")}, values=LAX, template=None)

    assert rules_of(review(head, base)) == []
