import os

import pytest

from tests.programs import require


@pytest.fixture(autouse=True, params=["helm", "helm3"])
def helm(request, tmp_path_factory, monkeypatch):
    """Every chart test runs with Helm 4 and with Helm 3."""
    link = tmp_path_factory.mktemp("helm") / "helm"
    link.symlink_to(require(request.param))
    monkeypatch.setenv("PATH", f"{link.parent}{os.pathsep}{os.environ['PATH']}")
    return str(link)
