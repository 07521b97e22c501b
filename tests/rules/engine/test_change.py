"""The same object on the cluster, and what merely descends from another."""

import pytest

from bot.config import Config
from bot.render.rendering import Request
from bot.review.snapshots import take_snapshots
from bot.trees.workspace import Cache, Workspace
from tests.harness import tree
from tests.programs import require
from tests.render.helm.charts import chart, depends_on
from tests.samples import deployment

WEB = deployment()


def snapshot(base, head):
    cache = Cache()
    touched = frozenset(path for path, _ in base.items() ^ head.items())
    request = Request(Workspace(tree(base), cache), Workspace(tree(head), cache), touched, Config())
    return take_snapshots(request, lambda path: ()).new


def relations(base, head):
    """Of the only new object: where the one that it updates stood, and its ancestor. Then what is removed."""
    after = snapshot(base, head)
    (resource,) = after.resources
    olds = after.change.previous(resource), after.change.ancestor(resource)
    return *(old and old.path for old in olds), [it.resource.name for it in after.change.removed]


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ({"a/1.0.0.yaml": WEB + "# more\n"}, ("a/1.0.0.yaml", "a/1.0.0.yaml", [])),
        ({"b/moved.yaml": WEB}, ("a/1.0.0.yaml", "a/1.0.0.yaml", [])),
        ({"a/1.0.0.yaml": deployment("renamed")}, (None, "a/1.0.0.yaml", ["web"])),
        (
            {"a/1.0.0.yaml": WEB.replace("  name: web\n", "  name: web\n  namespace: b\n", 1)},
            (None, "a/1.0.0.yaml", ["web"]),
        ),
        ({"a/1.0.0.yaml": WEB, "b/copy.yaml": WEB}, (None, "a/1.0.0.yaml", [])),
        ({"a/1.0.0.yaml": WEB, "a/1.1.0.yaml": WEB + "# more\n"}, (None, "a/1.0.0.yaml", [])),
        ({"a/1.0.0.yaml": WEB, "b/other.yaml": WEB + "# more\n"}, (None, None, [])),
    ],
    ids=["edited", "moved", "renamed", "another namespace", "copied", "next release", "a namesake"],
)
def test_plain_files(head, expected):
    assert relations({"a/1.0.0.yaml": WEB}, head) == expected


def test_a_chart_that_moves_is_the_same_release():
    require("helm")
    old = "web/templates/main.yaml"
    moved = chart(folder="charts/web")
    moved["charts/web/templates/main.yaml"] += "      hostname: web\n"  # One that only moves is not rendered.
    assert relations(chart(), moved) == (old, old, [])


def test_helm_takes_no_object_from_another_chart():
    require("helm")
    head = chart(template="") | chart(folder="other", template=WEB)
    assert relations(chart(template=WEB), head) == (None, "web/templates/main.yaml", ["web"])


@pytest.mark.parametrize(
    "head",
    [
        chart(template="{{ .Values.no.such }}"),
        chart(template="", metadata=depends_on("app", repository="oci://a.example")),
    ],
    ids=["no render", "a new dependency"],
)
def test_nothing_is_removed_from_what_is_unseen(head):
    require("helm")
    after = snapshot(chart(), head)
    assert (after.change.removed, {unit.is_whole for unit in after.units}) == ([], {False})
