import json
import subprocess

import yaml

from tests.cli.shell import ROOT, run
from tests.programs import require


def test_our_own_manifests_pass_our_review():
    require("kustomize")
    report = json.loads(run(ROOT, "check", "--format", "json", "deploy", "Dockerfile").stdout)
    assert (report["findings"], report["skipped"]) == ([], [])
    assert "kustomization" in [unit["kind"] for unit in report["reviewed"] if unit["objects"]]


def test_a_restricted_namespace_admits_them(apiserver):
    built = subprocess.run([require("kustomize"), "build", ROOT / "deploy"], capture_output=True, check=True).stdout
    resources = list(yaml.safe_load_all(built))
    (template,) = (resource["spec"]["template"] for resource in resources if resource["kind"] == "Deployment")
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "server"}, "spec": template["spec"]}
    namespace = apiserver.namespace({"pod-security.kubernetes.io/enforce": "restricted"})
    for resource in *resources, pod:
        response = apiserver.create(resource, dry_run=True, strict=True, namespace=namespace)
        assert response.ok, response.message
