"""How the rendered objects differ."""

import json

import pytest

from bot.github.publishing.work import rendered_changes
from bot.report.changes import changes_as_text
from bot.report.data import as_json
from tests.cli.shell import run, write
from tests.harness import review
from tests.programs import require
from tests.render.helm.charts import VALUES, chart, config_map

SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n%s\n"
TEMPLATE = "apiVersion: template.openshift.io/v1\nkind: Template\nmetadata: {name: t}\nobjects: [%s]\n"
INNER = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: %s}}"


def rows(report):
    return [(row.unit, row.kind, row.name, row.change, *map(tuple, row.fields)) for row in report.changes]


def test_a_value_shows_in_the_objects_that_it_reaches():
    require("helm")
    extra = {"templates/extra.yaml": "{{- if .Values.extra }}\n" + config_map("  a: b") + "{{- end }}\n"}
    base, head = (chart(extra, values=VALUES + more) for more in ("extra: true\n", "extra: false\nhostNetwork: true\n"))
    assert rows(review(head, base)) == [
        ("web", "ConfigMap", "web", "removed"),
        ("web", "Deployment", "release-name-web", "changed", ("spec.template.spec.hostNetwork", None, "true")),
    ]


def test_a_base_shows_in_each_overlay_that_does_not_override_it():
    require("kustomize")
    overlays = {
        "base/kustomization.yaml": "resources: [a.yaml]\n",
        "dev/kustomization.yaml": "resources: [../base]\nnamespace: dev\n",
        "prod/kustomization.yaml": "resources: [../base]\npatches: [{path: a.yaml}]\n",
        "prod/a.yaml": config_map("  level: warn"),
    }
    base, head = (overlays | {"base/a.yaml": config_map(f"  level: {level}")} for level in ("info", "debug"))
    assert json.loads(as_json(review(head, base)))["changes"] == [
        {"unit": "dev", "variant": "", "kind": "ConfigMap", "namespace": "dev", "name": "web", "change": "changed"}
        | {"fields": [{"path": "data.level", "old": '"info"', "new": '"debug"'}], "more_fields": False}
    ]


def test_json_says_where_fields_were_cut():
    old, new = ({"a.yaml": config_map("\n".join(f"  key{n}: {it}" for n in range(31)))} for it in "ab")
    (change,) = json.loads(as_json(review(new, old)))["changes"]
    assert (len(change["fields"]), change["more_fields"]) == (30, True)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[{name: a, v: 1}, {name: b}]", "[{name: c}, {name: a, v: 2}]", ["x[a].v", "x[b]", "x[c]"]),
        ("[{name: a}, {name: b}]", "[{name: b}, {name: a}]", ["x (order)"]),
        ("[a, b, c]", "[a, new, b, c]", ["x[1]"]),
        ("{a.b/c: 1}", "{a.b/c: 2}", ['x["a.b/c"]']),
    ],
)
def test_fields_are_named_as_a_person_would(old, new, expected):
    base, head = (
        {"a.yaml": f"{{apiVersion: a.example/v1, kind: A, metadata: {{name: a}}, x: {x}}}"} for x in (old, new)
    )
    (row,) = review(head, base).changes
    assert [field.path for field in row.fields] == expected


def test_a_long_text_shows_the_lines_that_differ():
    base, head = (
        {"a.yaml": config_map("  app.ini: |\n" + "    same\n" * 99 + f"    port={port}\n    same")} for port in (80, 81)
    )
    assert rows(review(head, base))[0][4:] == (('data["app.ini"]', '"…port=80…"', '"…port=81…"'),)


def test_text_that_only_moves_or_is_saved_otherwise_changes_nothing():
    text = config_map("  a: b")
    assert review({"other/b.yml": "\ufeff# note\n" + text.replace("\n", "\r\n")}, {"a.yaml": text}).changes == ()


def test_what_does_not_render_is_not_removed_and_generated_keys_do_not_change():
    require("helm")
    assert review(chart(template="{{ .Values.no.such }}"), chart()).changes == ()
    keys = SECRET % 'data: {ca.crt: {{ (genCA "web" 1).Cert | b64enc }}}'
    assert review(chart(template=keys + "# touched\n"), chart(template=keys)).changes == ()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SECRET % "stringData: {password: hunter1}", SECRET % "stringData: {password: hunter2}"),
        (SECRET % "", SECRET % "data: {password: hunter2}"),
        (SECRET % "data: [hunter1]", SECRET % "data: hunter2"),
        (SECRET % "", SECRET % "  annotations: {copy: hunter2}"),
        (TEMPLATE % INNER % "hunter1", TEMPLATE % INNER % "hunter2"),
        (TEMPLATE % "", TEMPLATE % INNER % "hunter2"),
        tuple(config_map(f"  patch: '{INNER % word}'") for word in ("hunter1", "hunter2")),
    ],
)
def test_a_secrets_values_are_never_shown(old, new):
    changes = review({"a.yaml": new}, {"a.yaml": old}).changes
    assert any(row.fields for row in changes)
    assert "hunter" not in repr(changes)


def test_the_check_run_names_the_objects_whose_fields_do_not_fit():
    def maps(value):
        return {"a.yaml": "---\n".join(config_map(f"  a: '{value * 90}'").replace("web", f"m{n}") for n in range(100))}

    changes = review(maps("é"), maps("`")).changes
    whole, named, cut = (rendered_changes(changes, room) for room in (64_000, 8_000, 2_000))
    assert (whole.count("data.a"), named.count("data.a"), named.count("~ ConfigMap")) == (200, 0, 100)
    assert len(cut.encode()) <= 2_000
    assert "nor for" in cut


def test_the_command(tmp_path):
    files = {"old/a.yaml": config_map("  a: b"), "new/a.yaml": config_map('  a: "c\\e[31m"'), "new/b.yaml": SECRET % ""}
    done = run(write(tmp_path, files), "diff", "--base", "old", "new")
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        [
            "# files in .",
            "~ ConfigMap web",
            '-     data.a: "b"',
            '+     data.a: "c\\u001b[31m"',
            "+ Secret db",
            "2 objects: 1 added, 1 changed.",
        ],
    )


def test_what_was_not_compared_is_said():
    report = review({"a.yaml": config_map("\ta: b")}, {"a.yaml": config_map("\ta: c")})
    text = changes_as_text(report, colour=False)
    assert text.startswith("not compared a.yaml: does not parse")
    assert text.endswith("Of what could be compared, no rendered object differs.\n")
