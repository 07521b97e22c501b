"""The rest of the repository, as rules may look into it."""

import posixpath
from collections.abc import Collection, Iterable, Sequence
from typing import Protocol

from rules.lib.kube.answer import Answer
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above


class Repository(Protocol):
    """The whole tree, for context. A read may be an API call: ask late, and for many files at once."""

    @property
    def paths(self) -> Collection[str]:
        """Every file. Costs no read."""

    def below(self, folder: str) -> Sequence[str]:
        """The files at any depth under a folder, sorted. Costs no read."""

    def project(self, path: str) -> str:
        """The folder of the project that encloses a path, "" for the root. Costs no read."""

    def files(self, paths: Iterable[str]) -> list[SourceFile]:
        """Those of the paths that exist and can be read, in one batch."""

    def search(self, words: Collection[str], *, near: str, hints: Collection[str] = ()) -> Answer[SourceFile]:
        """Manifest files in the project of `near` whose text holds one of the words. Nothing is parsed.

        Looks in the touched files and a bounded number of others: first those with a hint in their
        lower-cased path, nearest to the change first. Answers are cached. Where a verdict hangs on
        something being absent, ask `Answer.has` or `Answer.widened`.
        """

    def find(self, kinds: Collection[str], *, near: str, hints: Collection[str] = ()) -> Answer[Resource]:
        """Resources of these kinds as written, not rendered, in the files that `search` looks in."""

    def skip(self, path: str, reason: str) -> None:
        """Lists a file as not fully reviewed."""


def is_in_a_chart(repository: Repository, path: str) -> bool:
    return any(posixpath.join(folder, "Chart.yaml") in repository.paths for folder in folders_above(path))
