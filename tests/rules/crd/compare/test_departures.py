"""A CRD that leaves a chart or a kustomization is deleted, wherever its file goes."""

import re

import pytest

from tests.harness import review
from tests.programs import require
from tests.render.helm.charts import chart, depends_on
from tests.rules.manifests import csv, text
from tests.samples import crd, deployment

CRD = crd("size")
SWITCHED = "{{- if .Values.crds }}\n" + CRD + "{{- end }}\n"


def annotated(annotation):
    return CRD.replace("metadata:\n", f"metadata:\n  annotations:\n    {annotation}\n", 1)


def told(head, base):
    return [(finding.rule, finding.severity) for finding in review(head, base).findings if "crd/" in finding.rule]


KEPT = annotated("helm.sh/resource-policy: keep")
DELETED = [("crd/removed", "error")]


@pytest.mark.parametrize(
    ("base", "head", "expected"),
    [
        (chart({"templates/crd.yaml": CRD}), chart({"crds/crd.yaml": CRD}), DELETED),
        (chart({"templates/crd.yaml": CRD}), chart({"templates/crd.yaml": SWITCHED}), DELETED),
        (chart(template=SWITCHED, values="crds: true"), chart(template=SWITCHED, values="crds: false"), DELETED),
        (chart(template=SWITCHED, values="crds: false"), chart({"crds/crd.yaml": CRD}, template=""), DELETED),
        (chart({"templates/crd.yaml": CRD}), chart() | chart(folder="crds", template=CRD), DELETED),
        (chart({"templates/crd.yaml": CRD}) | {"config/crd.yaml": CRD}, chart() | {"config/crd.yaml": CRD}, DELETED),
        (chart({"templates/crd.yaml": CRD}), chart({"crds/crd.yaml": KEPT}), DELETED),
        (chart({"templates/crd.yaml": KEPT}), chart({"crds/crd.yaml": CRD}), []),
        (chart({"templates/crd.yaml": KEPT}), chart(), [("crd/removed", "notice")]),
        (chart({"templates/crd.yaml": CRD}), chart({"templates/api/caches.yaml": CRD}), []),
        (chart({"templates/crd.yaml": CRD}), chart({"templates/crd.yaml": CRD}, folder="charts/web"), []),
        (chart({"templates/crd.yaml": CRD}), chart({"crds/crd.yaml": CRD}, folder="charts/web"), DELETED),
        (chart({"templates/crd.yaml": CRD}), chart(metadata=depends_on("crds", repository="https://example.com")), []),
        (chart({"crds/crd.yaml": CRD}), chart() | {"deploy/crd.yaml": CRD}, []),
        (chart({"crds/crd.yaml": CRD}), chart(), [("crd/removed", "warning")]),
        (chart({"templates/crd.yaml": CRD}), {}, [("crd/removed", "warning")]),
    ],
    ids=[
        *("to crds", "behind a switch", "default off", "optional to crds", "to another chart", "copy elsewhere"),
        *("kept too late", "kept", "kept and gone", "another template", "chart moves", "chart moves, and to crds"),
        *("to a dependency", "never deleted from crds", "gone from crds", "chart retired"),
    ],
)
def test_in_a_chart(base, head, expected):
    require("helm")
    assert told(head, base) == expected


def listing(*names, folder="app"):
    return {f"{folder}/kustomization.yaml": f"resources: [{', '.join(names)}]\n"}


SETTINGS = {"app/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [(CRD, DELETED), (KEPT, DELETED), (annotated("kustomize.toolkit.fluxcd.io/prune: disabled"), [])],
)
def test_unlisted_from_a_kustomization(text, expected):
    require("kustomize")
    files = SETTINGS | {"app/crd.yaml": text}
    assert told(files | listing("settings.yaml"), files | listing("settings.yaml", "crd.yaml")) == expected


def test_handed_to_another_kustomization():
    require("kustomize")
    base = SETTINGS | {"app/crd.yaml": CRD} | listing("settings.yaml", "crd.yaml")
    apart = SETTINGS | {"crds/crd.yaml": CRD} | listing("crd.yaml", folder="crds")
    assert told(apart | listing("settings.yaml"), base) == [("crd/removed", "warning")]
    assert told(apart | listing("settings.yaml", "../crds"), base) == []


def test_the_crds_of_a_retired_chart_are_one_comment():
    require("helm")
    both = {
        "templates/caches.yaml": CRD,
        "templates/queues.yaml": CRD.replace("cache", "queue").replace("Cache", "Queue"),
    }

    [comment] = review({}, chart(both, template=None)).comments
    assert [(it.rule, it.severity) for it in comment.findings] == [("crd/removed", "warning")] * 2


@pytest.mark.parametrize(("beside", "severity"), [(f"---\n{deployment()}", "warning"), ("", "error")])
def test_an_install_file_that_goes_with_its_controller(beside, severity):
    assert told({}, {"install.yaml": CRD + beside}) == [("crd/removed", severity)]


def test_a_crd_that_was_deprecated_goes_with_a_warning():
    deprecated = re.sub(r"( +)served: true\n", r"\g<0>\1deprecated: true\n", CRD)

    assert told({}, {"crd.yaml": deprecated}) == [("crd/removed", "warning")]


def test_crds_that_leave_one_file_of_a_chart_are_one_comment():
    require("helm")
    both = f"{CRD}---\n{CRD.replace('cache', 'queue').replace('Cache', 'Queue')}"

    [comment] = review(chart(), chart({"crds/all.yaml": both})).comments
    assert [(it.rule, it.severity) for it in comment.findings] == [("crd/removed", "warning")] * 2


@pytest.mark.parametrize(("kept", "expected"), [("0.10.0", []), ("0.8.0", [("crd/removed", "error")])])
def test_a_crd_that_only_a_past_release_had(kept, expected):
    head = {f"catalog/{kept}/web.yaml": deployment()}

    assert told(head, head | {"catalog/0.9.0/crd.yaml": CRD}) == expected


def test_a_package_that_leaves_a_catalog_is_one_comment():
    files = {"csv.yaml": text(csv()), "a.yaml": CRD, "b.yaml": CRD.replace("cache", "queue").replace("Cache", "Queue")}

    [comment] = review({}, {f"catalog/shop/1.0.0/{name}": it for name, it in files.items()}).comments
    assert [(it.rule, it.severity) for it in comment.findings] == [("crd/removed", "warning")] * 2
