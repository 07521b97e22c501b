"""GitHub over HTTP on loopback, backed by real git repositories. It refuses what GitHub refuses."""

from tests.fake_github.server import FakeGitHub

__all__ = ["FakeGitHub"]
