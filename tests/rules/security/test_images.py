"""The rules that depend on what an image is and how it is built."""

import pytest

from tests.harness import fixed, patch_of, tier_of
from tests.programs import require
from tests.rules.security.manifests import PATH, container, deployment, found, names, spec, text, tree

BASE = "FROM gcr.io/distroless/static:nonroot\n"
NAMED = BASE + "USER nonroot:nonroot\n"
NUMERIC = BASE + "USER 65532:65532\n"
DEBUG = "gcr.io/distroless/static:debug-nonroot"


def running(image="controller:latest", **context):
    return tree(spec(container(image=image), context=context))


@pytest.mark.parametrize("context", [{"runAsUser": 1001}, {"runAsNonRoot": None}])
@pytest.mark.parametrize(
    ("dockerfile", "tier", "said"),
    [
        (NUMERIC, "safe", ""),
        (BASE, "safe", ""),
        ("FROM debian:12\n", "unsafe", ""),
        (NAMED, None, "named user `nonroot`"),
        (BASE + "USER root\n", None, "as root"),
        ("FROM scratch\n", None, "as root"),
    ],
)
def test_a_patch_that_relies_on_the_images_user_reads_the_dockerfile(context, dockerfile, tier, said):
    [finding] = found({**running(**context), "Dockerfile": dockerfile})
    assert tier_of(finding) == tier
    assert said in finding.advice


@pytest.mark.parametrize(
    ("image", "path", "beside", "is_built"),
    [
        ("controller:latest", "Dockerfile", {}, True),
        ("controller", "Containerfile", {}, True),
        ("controller:latest", "tools/Dockerfile", {}, False),
        ("example.com:5000/shop/web:1", "cmd/web/Dockerfile", {}, True),
        ("example.com/web@sha256:00", "build/web.Dockerfile", {}, True),
        ("example.com/web:1", "Dockerfile.web", {}, True),
        ("example.com/web:1", "Dockerfile.web", {"web/Dockerfile": NUMERIC}, False),
        ("example.com/web:1", "Dockerfile", {}, False),
        ("nginx:1", "nginx/Dockerfile", {}, False),
        ("gcr.io/other/static:1", "Dockerfile", {"Makefile": "IMG ?= example.com/shop:1\n"}, False),
        ("example.com/shop:2", "Dockerfile", {"Makefile": "IMG ?= example.com/shop:$(VERSION)\n"}, True),
        ("example.com/shop:2", "Dockerfile", {"Makefile": "IMAGE_TAG_BASE ?= example.com/shop\r\n"}, True),
        ("shop", "src/Dockerfile", {"skaffold.yaml": "build:\n  artifacts:\n  - {image: shop, context: src}\n"}, True),
        ("shop", "Dockerfile", {"skaffold.yaml": "build:\n  artifacts:\n  - {image: shop, ko: {}}\n"}, False),
    ],
)
def test_which_dockerfile_builds_an_image(image, path, beside, is_built):
    base = {path: NAMED, **beside}
    assert names({**base, **running(image)}, base) == (["image-user"] if is_built else [])


@pytest.mark.parametrize("image", ["nginx:1.27", "docker.io/library/busybox"])
def test_an_image_that_usually_runs_as_root_holds_back_the_patch_and_no_more(image):
    [finding] = found(running(image, runAsUser=1001))
    assert not patch_of(finding)
    assert names(running(image)) == []


def test_a_wrapper_does_not_build_the_image_that_it_wraps():
    assert names({**running("example.com/web:1"), "web/Dockerfile": "FROM example.com/web:1\nUSER app\n"}) == []


def test_an_image_that_kustomize_renames_is_still_known():
    require("kustomize")
    kustomization = "resources: [web.yaml]\nimages:\n- {name: controller, newName: example.com/shop, newTag: v1}\n"
    base = {"Dockerfile": NAMED, "deploy/kustomization.yaml": kustomization}
    assert names({**base, **running()}, {**base, **running(runAsUser=1)}) == ["image-user"]


def test_a_change_to_the_dockerfile_alone_is_reported_there_and_mended():
    base = {**running(), "Dockerfile": NUMERIC}
    head = {**base, "Dockerfile": NAMED}
    [finding] = found(head, base)
    assert finding.location == ("Dockerfile", 2, 2)
    assert "non-numeric user (nonroot)" in finding.error
    assert fixed(head, finding) == base
    assert names({**head, "Dockerfile": "# A comment.\n" + NAMED}, head) == []


def test_a_change_to_the_manifest_alone_is_reported_there():
    [finding] = found({**running(), "Dockerfile": NAMED}, {**running(runAsUser=1), "Dockerfile": NAMED})
    assert finding.location.path == PATH
    assert [edit.path for edit in finding.fix] == ["Dockerfile"]


def test_a_uid_from_a_patch_may_save_the_pod():
    patch = "- {op: add, path: /spec/template/spec/securityContext/runAsUser, value: 5}\n"
    base = {**running(), "deploy/uid.yaml": patch, "Dockerfile": NUMERIC}
    assert names({**base, "Dockerfile": NAMED}, base) == []


@pytest.mark.parametrize("dockerfile", [BASE + "USER app\n", "FROM alpine\nRUN adduser -D nonroot\nUSER nonroot\n"])
def test_other_names_have_no_known_number(dockerfile):
    [finding] = found({**running(), "Dockerfile": dockerfile})
    assert (finding.rule, patch_of(finding)) == ("security/image-user", ())


def test_a_distroless_image_is_known_by_its_tag():
    [finding] = found(running("gcr.io/distroless/static"))
    assert finding.error.endswith("image will run as root")
    assert names(running("gcr.io/distroless/static:nonroot")) == []


@pytest.mark.parametrize(
    ("dockerfile", "line", "mended"),
    [
        (f"FROM {DEBUG}\n", 1, BASE),
        ("from gcr.io/distroless/base:debug as last\r\n", 1, "from gcr.io/distroless/base:latest as last\r\n"),
        (f"FROM {DEBUG} AS base\nFROM base\n", 1, BASE[:-1] + " AS base\nFROM base\n"),
        (f'FROM {DEBUG}\nENTRYPOINT ["/busybox/sh", "-c", "web"]\n', 1, None),
        (f"FROM {DEBUG}\nCMD /web\n", 1, None),
        (f"FROM {DEBUG}\nRUN mkdir /data\n", 1, None),
        (f"FROM {DEBUG}@sha256:00\n", 1, None),
        (f"ARG BASE={DEBUG}\nFROM $BASE\n", 1, f"ARG BASE={DEBUG.replace('debug-', '')}\nFROM $BASE\n"),
    ],
)
def test_a_debug_base_image(dockerfile, line, mended):
    files = {"Dockerfile": dockerfile}
    [finding] = found(files)
    assert (finding.rule, finding.location.line) == ("security/debug-image", line)
    assert (fixed(files, finding)["Dockerfile"] if patch_of(finding) else None) == mended


@pytest.mark.parametrize("dockerfile", [f"FROM {DEBUG} AS tools\n{BASE}", "FROM example.com/web:debug\n", ""])
def test_build_stages_and_other_debug_tags_are_fine(dockerfile):
    assert names({"Dockerfile": dockerfile}) == []


@pytest.mark.parametrize(
    ("fields", "has_fix"),
    [
        ({"command": ["/web"]}, True),
        ({}, False),
        ({"command": ["sleep", "1"]}, False),
        ({"command": ["/web"], "livenessProbe": {"exec": {"command": ["/bin/sh", "-c", "true"]}}}, False),
    ],
)
def test_a_debug_image_in_a_manifest(fields, has_fix):
    [finding] = found({PATH: text(deployment(spec(container(image=DEBUG, **fields))))})
    assert (finding.rule, bool(patch_of(finding))) == ("security/debug-image", has_fix)
