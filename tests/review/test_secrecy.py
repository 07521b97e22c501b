import pytest

from tests.harness import review
from tests.rules.object.builders import DEPLOYMENT, PATH, changed, chart

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: a\n"


@pytest.mark.parametrize(
    ("head", "base"),
    [
        (SECRET + "data:\n  word: hunter 424242\n", None),
        (SECRET + "stringData:\n  pin: 424242\n", None),
        (SECRET + "stringdata: {pin: a424242}\n", None),
        (SECRET + "stringData:\n  pin: a\n  pin: a424242\n", None),
        (SECRET + "stringData:\n  pin: a424242\n  pin: a424242\n", None),
        ('{"apiVersion": "v1", "kind": "secret", "metadata": {"name": "a"}, "stringData": {"pin": "424242"}}', None),
        tuple(f"{SECRET}immutable: true\nstringData:\n  pin: {it}424242\n" for it in "ab"),
    ],
)
def test_no_finding_holds_a_secrets_value(head, base):
    findings = review({PATH: head}, base and {PATH: base}).findings

    assert findings
    assert "424242" not in repr(findings)


@pytest.mark.parametrize("value", ["{word: a424242}", "4242421"])
def test_what_a_chart_garbles_in_a_secret_is_not_quoted(value):
    head = chart(SECRET + 'stringData:\n  pin: "{{ .Values.pin }}"\n', f"pin: {value}\n")
    [finding] = review(head).findings

    assert finding.rule == "chart/garbled-output"
    assert "24242" not in repr(finding)


def test_an_object_beside_a_secret_keeps_its_excerpt():
    secret = SECRET + "stringData: {pin: a}\n"
    text = "---\n".join((secret, changed("replicas: 2", 'replicas: "2"', DEPLOYMENT), secret.replace(": a\n", ": b\n")))
    [finding] = (it for it in review({PATH: text}).findings if it.rule == "object/wrong-type")

    assert finding.excerpt == '  replicas: "2"\n'
