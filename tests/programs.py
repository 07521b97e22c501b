"""Finds the real programs that tests run against."""

import os
import shutil

import pytest


def require(name):
    """The program's path. Without it a test skips, except in CI, where every test must run."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on PATH")
    return path
