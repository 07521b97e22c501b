"""Installs the old side and upgrades to the new with Helm 3, Helm 4 and kubectl, and holds the findings to the outcome.

Cases that do not stop one another share a release, since each run of an installer is slow.
"""

import pytest

from tests.apiserver import unique_group
from tests.rules.manifests import binding, manifest, text
from tests.rules.upgrade.builders import (
    CLAIM_SPEC,
    KEEP,
    chart,
    claim,
    config_map,
    crd,
    deployment,
    hook,
    job,
    marked,
    plain,
    service,
    stateful_set,
    told,
)

FAMILIES = ("upgrade/", "reference/hook-order", "rbac/role-ref-changed", "crd/removed")
ROLLING = {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}}}
RECREATE = {"strategy": {"type": "Recreate"}}


def frozen(name, level):
    return config_map(name, data={"level": level}, immutable=True)


UPDATES = [
    (deployment("selector"), deployment("selector", {"app": "site"})),
    (deployment("image"), deployment("image", image="web:2")),
    (deployment("recreate"), deployment("recreate", spec=RECREATE)),
    (deployment("spelt-out", spec=ROLLING), deployment("spelt-out", spec=RECREATE)),
    (stateful_set("claims"), stateful_set("claims", CLAIM_SPEC | {"storageClassName": "fast"})),
    (stateful_set("defaults"), stateful_set("defaults", CLAIM_SPEC | {"volumeMode": "Filesystem"})),
    (job("template"), job("template", image="web:2")),
    (job("policy"), job("policy", container={"imagePullPolicy": "IfNotPresent"})),
    (service("headless"), service("headless", clusterIP="None")),
    (service("stays-headless", clusterIP="None"), service("stays-headless")),
    (claim("modes"), claim("modes", accessModes=["ReadWriteMany"])),
    (frozen("frozen", "info"), frozen("frozen", "debug")),
    tuple(binding(it, name="role", kind="RoleBinding") for it in ("view", "edit")),
]


class Release:
    def __init__(self, apiserver, program, folder):
        self.apiserver, self.program, self.folder = apiserver, program, folder
        self.namespace = apiserver.namespace()

    def run(self, command, files, *flags):
        root = self.folder / command
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content)
        return self.apiserver.helm(self.program, command, "shop", root / "chart", "-n", self.namespace, *flags)

    def install(self, files):
        result = self.run("install", files, "--disable-openapi-validation")
        assert result.returncode == 0, result.stderr

    def upgrade(self, files):
        return self.run("upgrade", files)

    def live(self, resource):
        """None once it is deleted, or is being deleted."""
        response = self.apiserver.get(resource | {"metadata": resource["metadata"] | {"namespace": self.namespace}})
        return response.body if response.ok and "deletionTimestamp" not in response.body["metadata"] else None


@pytest.fixture(params=["helm3", "helm"])
def release(request, apiserver, tmp_path):
    return Release(apiserver, request.param, tmp_path)


def named_in(findings, *severities):
    return {finding.name for finding in findings if finding.severity in severities}


def refused_in(output):
    names = (old["metadata"]["name"] for old, _ in UPDATES)
    return {name for name in names if f'"{name}" is invalid' in output}


def test_helm_refuses_the_updates_that_are_reported(release):
    old, new = (chart(*side) for side in zip(*UPDATES, strict=True))
    release.install(old)

    output, findings = release.upgrade(new).stderr, told(new, old, FAMILIES)

    on_server = {"recreate"} if release.program == "helm" else set()
    assert refused_in(output) == named_in(findings, "error") | on_server
    assert named_in(findings, "warning") == {"recreate"}
    assert len(refused_in(output)) >= 7


@pytest.mark.parametrize("flags", [[], ["--server-side"]])
def test_kubectl_refuses_the_updates_that_are_reported(apiserver, flags):
    hooks = tuple(hook(job("hook", image=it), "pre-upgrade") for it in ("web:1", "web:2"))
    old, new = zip(*UPDATES, hooks, strict=True)
    command = ["apply", "--validate=false", "-n", apiserver.namespace(), "-f", "-", *flags]
    assert apiserver.kubectl(*command, stdin=text(*old)).returncode == 0

    output, findings = apiserver.kubectl(*command, stdin=text(*new)).stderr, told(plain(*new), plain(*old), FAMILIES)

    assert refused_in(output) == named_in(findings, "error") | (named_in(findings, "notice") if flags else set())
    assert '"hook" is invalid' in output
    assert named_in(findings, "warning") == {"hook"}


def test_helm_deletes_what_is_reported_and_makes_hooks_anew(release):
    group = unique_group()
    space = manifest("v1", "Namespace", f"{release.namespace}-jobs")
    moved, moved_and_kept = crd(group, "Moved"), crd(group, "Spared")
    before = [
        *(claim("dropped"), marked(claim("kept", "2Gi"), KEEP), claim("kept-late", "3Gi"), claim("stays", "4Gi")),
        *(claim("new-hook", "5Gi"), hook(claim("old-hook", "6Gi"), "pre-install"), space),
        *(crd(group), marked(crd(group, "Kept"), KEEP), moved, marked(moved_and_kept, KEEP)),
    ]
    hooks = [
        ("pre-install,pre-upgrade", None),
        ("post-install,post-upgrade", "hook-succeeded"),
        ("post-install", "hook-failed"),
    ]
    old_hooks, new_hooks = (
        [hook(frozen(f"hook-{index}", level), *it) for index, it in enumerate(hooks)] for level in ("info", "debug")
    )
    after = [claim("stays", "4Gi"), hook(claim("new-hook", "5Gi"), "post-install"), *new_hooks]
    old, new = chart(*before, *old_hooks), chart(*after, crds=[moved, moved_and_kept])
    release.install(old)

    result, findings = release.upgrade(new), told(new, old, FAMILIES)

    assert result.returncode == 0, result.stderr
    deleted = {it["metadata"]["name"] for it in before if not release.live(it)}
    assert deleted == named_in(findings, "error", "warning")
    assert len(deleted) == 6


def traps(group):
    cache = manifest(f"{group}/v1", "Cache", spec={"size": 1})
    stays = config_map()
    return {
        "hook that stays": [chart(hook(frozen("a", it), "post-install,pre-upgrade", "hook-failed")) for it in "ab"],
        "former hook": (chart(hook(stays, "pre-install")), chart(stays)),
        "adoption": (chart(stays, crds=[crd(group)]), chart(stays, crd(group))),
        "new kind": (chart(stays), chart(cache, crds=[crd(group)])),
        "new field": (
            chart(cache, crds=[crd(group)]),
            chart(cache | {"spec": {"age": 1}}, crds=[crd(group, fields=["size", "age"])]),
        ),
    }


@pytest.mark.parametrize("trap", traps(""))
def test_helm_falls_into_the_traps_that_are_reported(release, trap):
    old, new = traps(unique_group())[trap]
    release.install(old)

    result, [finding] = release.upgrade(new), told(new, old, "upgrade/")

    assert finding.severity == "error"
    if (trap, release.program) == ("new field", "helm3"):
        assert 'unknown field \\"spec.age\\"' in result.stderr.replace('"', '\\"').replace("\\\\", "\\")
        return
    words = {("hook that stays", "helm3"): "already exists", ("new field", "helm"): "field not declared in schema"}
    assert result.returncode != 0
    assert words.get((trap, release.program), finding.error) in result.stderr


def test_a_hook_lacks_the_objects_that_are_reported(release):
    needed = [
        config_map("ordinary"),
        hook(config_map("a-first-by-name"), "pre-install"),
        hook(config_map("migrate"), "pre-install"),
        hook(config_map("z-last-by-name"), "pre-install"),
        hook(config_map("z-lighter"), "pre-install", weight="-1"),
        hook(config_map("a-heavier"), "pre-install", weight="1"),
        hook(config_map("a-deleted-after"), "pre-install", "hook-succeeded"),
        hook(config_map("a-later-event"), "post-install"),
    ]
    sources = [{"configMapRef": {"name": it["metadata"]["name"]}} for it in needed]
    files = chart(*needed, hook(job(container={"envFrom": sources}), "pre-install"))

    # No controller runs the Job, so Helm stops at it.
    release.run("install", files, "--timeout=1s", "--disable-openapi-validation")

    assert release.live(job())
    messages = " ".join(finding.message for finding in told(files, family=FAMILIES))
    lacking = {it["metadata"]["name"] for it in needed if not release.live(it)} - {"a-deleted-after"}
    assert lacking == {it["metadata"]["name"] for it in needed if f"ConfigMap `{it['metadata']['name']}`" in messages}
    assert len(lacking) == 4


def test_helm_cannot_install_a_resource_beside_its_crd(release):
    group = unique_group()
    files = chart(crd(group), manifest(f"{group}/v1", "Cache", spec={"size": 1}))

    [finding] = told(files, family="reference/crd-order")

    assert finding.error in release.run("install", files, "--disable-openapi-validation").stderr


def test_helm_3_refuses_a_duplicate_and_both_leave_out_an_unknown_hook(release):
    hooked = hook(config_map("hooked"), "pre-install,pre-update")
    files = chart(config_map(), config_map(), hooked)

    output = release.run("install", files, "--disable-openapi-validation").stderr

    found = {it.rule: it for it in told(files, family=("object/", "chart/"))}
    assert found.keys() == {"object/duplicate", "chart/unknown-hook"}
    assert (found["object/duplicate"].error in output) == (release.program == "helm3")
    assert not release.live(hooked)
