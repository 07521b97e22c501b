"""A password among a chart's values is in no part of a report."""

import json
import shlex
import subprocess

import pytest
import yaml

from rules.lib.helm.secrets import secrets_in
from tests.harness import review
from tests.render.helm.charts import chart, config_map
from tests.render.installers.trees import CHART, application, release, source

SECRET = "Zq8-hunter2"
APP = "clusters/web.yaml"
KEEPS = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\ndata: {a: {{ print .Values.login | b64enc }} }\n"
WAYS = {
    "values file": lambda values: {"charts/web/values-prod.yaml": json.dumps(values)},
    "Application": lambda values: {APP: application(source(helm={"values": yaml.dump(values)}))},
    "HelmRelease": lambda values: {APP: release(values=values)},
}


@pytest.mark.parametrize("way", WAYS)
def test_values_and_command_hide_what_is_secret_and_still_show_the_fault(way, tmp_path):
    given = {"login": f"{SECRET}-a", "db": {"password": f"{SECRET}-b"}, "replicas": 2}
    files = CHART | {"charts/web/templates/secret.yaml": KEEPS}
    base, head = (files | WAYS[way](given | {"hostPID": on}) for on in (False, True))
    report = review(head, base)
    assert SECRET not in repr(report)
    (finding,) = report.findings
    assert finding.values == {"login": "(hidden)", "db": {"password": "(hidden)"}, "replicas": 2, "hostPID": True}
    for path, text in head.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    output = subprocess.run(shlex.split(finding.command), cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "hostPID: true" in output.stdout


def test_an_error_that_quotes_a_password_hides_it():
    refusing = '{{ if .Values.password }}{{ fail (print "too weak: " .Values.password) }}{{ end }}'
    schema = json.dumps({"properties": {"password": {"maxLength": 3}}})
    base = chart({"values-prod.yaml": f"password: {SECRET}\n"}, template=config_map("  a: b{{ .Values.password }}"))
    for change in {"web/templates/check.yaml": refusing}, {"web/values.schema.json": schema}:
        report = review(base | change, base)
        assert SECRET not in repr(report)
        assert any("(hidden)" in it.message + it.error for it in report.findings)


def test_the_rendered_diff_hides_a_changed_password_also_of_a_remote_chart():
    def files(secret):
        local = chart(values=f"token: {secret}-a\n", template=config_map("  url: db?t={{ .Values.token }}"))
        return local | {APP: release("HelmRepository", values={"auth": {"password": f"{secret}-b"}})}

    report = review(files(SECRET + "2"), files(SECRET + "1"))
    assert SECRET not in repr(report)
    assert [field.new for row in report.changes for field in row.fields] == ['"(hidden)"', '"db?t=(hidden)"']


def test_a_list_that_gets_an_invented_field_does_not_repeat_the_password_in_it():
    loop = "  a: b\n{{- range .Values.users }}\n  {{ .name }}: x\n{{- if .admin }}\n%s{{- end }}\n{{- end }}"
    values = f"users:\n- name: ann\n  password: {SECRET}\n"
    base, head = (chart(values=values, template=config_map(loop % line)) for line in ("  b: c\n", "wrong: c\n"))
    report = review(head, base)
    assert SECRET not in repr(report)
    assert report.findings[0].values == {"users": [{"name": "ann", "password": "(hidden)", "admin": True}]}


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        ({"env": [{"name": "DB_TOKEN", "value": "abc"}]}, {"env": [{"name": "DB_TOKEN", "value": "(hidden)"}]}),
        ({"url": "postgres://ann:s3cret@db/x"}, {"url": "postgres://ann:(hidden)@db/x"}),
        (
            {"args": ["--api-key=s3cret", "--password", "other"]},
            {"args": ["--api-key=(hidden)", "--password", "(hidden)"]},
        ),
        ({"ini": 'user = ann\npassword = "a b c"\n'}, {"ini": 'user = ann\npassword = "(hidden)"\n'}),
        ({"secrets": {"smtp": "s3cret", "name": "mail"}}, {"secrets": {"smtp": "(hidden)", "name": "mail"}}),
        ({"password": 123456, "port": 80}, {"password": "(hidden)", "port": 80}),
        ({"git": "ghp_" + "a1" * 18}, {"git": "(hidden)"}),
        ({"existingSecret": "db", "secretName": "tls", "pullSecrets": ["hub"], "token": True, "password": ""}, None),
        ({"tolerations": [{"key": "gpu"}], "password": "${FROM_FLUX}", "tokenTTL": "1h"}, None),
    ],
)
def test_what_is_taken_for_a_secret(values, shown):
    assert secrets_in(values).hidden(values) == (shown or values)
