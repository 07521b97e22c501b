"""The renderer's own guards, with the kernel's switched off."""

import json
import socket

import pytest

from bot.trees.tree import Entry
from tests.harness import tree
from tests.render.helm.charts import chart, config_map, depends_on, only_resource, packaged, render


@pytest.fixture(autouse=True)
def no_kernel_confinement(monkeypatch):
    monkeypatch.setattr("bot.render.confine.confine_this_thread", lambda *arguments: None)


class WithLinks:
    def __init__(self, files, links):
        inner = tree(files | links)
        self.read = inner.read
        self.entries = lambda: {path: Entry(entry.id, path in links) for path, entry in inner.entries().items()}


def test_neither_a_schema_nor_a_dependency_is_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        files = chart({"values.schema.json": json.dumps({"$ref": url})}, metadata=depends_on("db", repository=url))
        assert only_resource(files).kind == "Deployment"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_links_are_followed_only_inside_the_tree(tmp_path):
    (tmp_path / "outside.yaml").write_text(config_map("  a: private"))
    files = chart(template=None) | {"common/a.yaml": config_map("  a: {{ .Chart.Name }}")}
    links = {"web/templates/shared": "../../common", "web/templates/out.yaml": str(tmp_path / "outside.yaml")}
    rendering = render(WithLinks(files, links))
    assert [(each.path, each.data["data"]) for each in rendering.units[0].resources] == [
        ("common/a.yaml", {"a": "web"})
    ]
    assert "symbolic link" in dict(rendering.all_gaps)["web/templates/out.yaml"]


def test_links_in_a_circle_end():
    assert (
        len(render(WithLinks(chart(), {"web/files/a": "..", "web/files/b": "..", "web/charts/me": ".."})).all_gaps) <= 1
    )


def test_a_dependency_outside_the_tree_is_missing(tmp_path):
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: db\nversion: 1.0.0\n")
    rendering = render(chart(metadata=depends_on("db", repository=f"file://{tmp_path}")))
    assert "not in the repository" in dict(rendering.all_gaps)["web/Chart.yaml"]


@pytest.mark.parametrize(
    ("archive", "cause"),
    [
        (lambda: b"text", "not a gzipped tar"),
        (lambda: packaged(chart(folder="db"))[:60], "not a gzipped tar"),
        (lambda: packaged({"db/../../Chart.yaml": "name: db"}), "without a Chart.yaml"),
        (lambda: packaged({"db/big": bytes(33 * 1024 * 1024)}), "limit of 32 MB"),
    ],
)
def test_a_bad_archive_is_skipped(archive, cause):
    rendering = render(chart({"charts/db.tgz": archive()}))
    assert cause in dict(rendering.all_gaps)["web/charts/db.tgz"]
    assert len(rendering.units[0].resources) == 1


def test_a_chart_past_a_limit_is_skipped_and_does_not_fail():
    rendering = render(chart(template='# {{ repeat 1500000000 "x" }}'))
    assert rendering.units[0].failure is None
    assert "the limit of" in dict(rendering.all_gaps)["web/templates/main.yaml"]
