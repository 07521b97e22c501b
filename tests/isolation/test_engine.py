from bot.isolation.sandbox import Sandbox
from rules.engine.registry import all_rules
from tests import harness
from tests.programs import require
from tests.server.pulls import FAULTY


class Awaited:
    def __init__(self, files):
        self.tree = harness.tree(files)

    async def entries(self):
        return self.tree.entries()

    async def read(self, paths):
        return self.tree.read(paths)


async def test_a_child_renders_and_reports_just_as_the_command_line_does():
    require("helm")
    require("kustomize")
    crd = all_rules()["crd/field-removed"].example
    base = {crd.path: crd.old}
    head = {
        crd.path: crd.wrong,
        "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
        "chart/templates/web.yaml": FAULTY.format(name="{{ .Release.Name }}"),
        "overlay/kustomization.yaml": "namePrefix: staging-\nresources: [api.yaml]\n",
        "overlay/api.yaml": FAULTY.format(name="api"),
    }

    async def release():
        return [("v1.0.0", Awaited(base))]

    async with Sandbox() as sandbox:
        report = await sandbox.review(Awaited(base), Awaited(head), b"", release)
    assert report == harness.review(head, base, release=base)
    assert not report.skipped
    paths = {finding.location.path for finding in report.findings}
    assert paths == {crd.path, "chart/templates/web.yaml", "overlay/api.yaml"}
    assert any(finding.witness for finding in report.findings)
