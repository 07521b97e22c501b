"""Finds the other copies of a CRD in a tree."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rules.lib.apiserver.definition import CRD_KIND, Definition, definitions
from rules.lib.kube.repository import Repository
from rules.lib.kube.source import SourceFile


class Copies(NamedTuple):
    written: list[Definition]
    templates: list[str]  # The files that are not plain YAML and may hold it too.
    gap: str  # Where none was found: why that does not show that there is none. Empty if it does.

    @property
    def paths(self) -> list[str]:
        return [*(copy.resource.path for copy in self.written), *self.templates]


def copies_in(
    repository: Repository,
    wanted: Definition,
    counts: Callable[[str], bool] = lambda path: True,
    *,
    in_any_project: bool = False,
) -> Copies:
    """The CRD as it is written in a tree. The search goes on until it meets a copy whose path `counts`."""
    path = wanted.resource.path
    at_same_path = repository.files([path])
    if found := copies_among(at_same_path, wanted):
        return Copies(found, [], "")

    def among(named: Iterable[SourceFile], gap: str) -> Copies:
        files = [file for file in dict.fromkeys((*at_same_path, *named)) if CRD_KIND in file.text]
        templates = [file.path for file in files if file.parsed.problem or ("{{" in file.text and not file.resources)]
        copies = Copies(copies_among(files, wanted), templates, "")
        return copies if any(map(counts, copies.paths)) else copies._replace(gap=gap)

    named = repository.search([wanted.name], near="" if in_any_project else path, hints=[wanted.plural or "crd", "crd"])
    if (copies := among(named, named.gap)).gap:
        named = named.widened()
        return among(named, named.gap)
    return copies


def copies_among(files: list[SourceFile], wanted: Definition) -> list[Definition]:
    return [found for file in files for found in definitions(file.resources) if found.name == wanted.name]
