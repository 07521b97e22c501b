import os
import shutil
from pathlib import Path

import pytest

from tests.cli.shell import ROOT, commit


@pytest.fixture(scope="session")
def offline_pip():
    """The variables that make pip install from the wheels of `make wheels` alone."""
    wheels = ROOT / ".tools/wheels"
    if not wheels.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there are no wheels; run `make wheels`")
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_COMPILE": "0",
    }


@pytest.fixture(scope="session")
def published(tmp_path_factory) -> Path:
    """The project as a git repository of its own, with the working tree's changes."""
    folder = tmp_path_factory.mktemp("published") / "manifest-review"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", ".tools", "__pycache__", ".*_cache"))
    commit(folder, {})
    return folder
