"""Tells a CRD that a release has in its source from one that it ships."""

import posixpath

from rules.crd.compare.copies import is_set_apart
from rules.lib.apiserver.definition import CRD_KIND, Definition, definitions
from rules.lib.kube.repository import Repository

_MOST_BESIDE = 50


def is_held_back(repository: Repository, crd: Definition) -> bool:
    """Whether a chart holds every other CRD of its folder, while nothing holds or lists this one."""
    path = crd.resource.path
    folder = posixpath.dirname(path)
    beside = [it for it in repository.below(folder) if posixpath.dirname(it) == folder and it != path]
    if not 0 < len(beside) <= _MOST_BESIDE or _is_in_a_chart(repository, path):
        return False
    files = (file for file in repository.files(beside) if CRD_KIND in file.text)
    others = {it.name for file in files for it in definitions(file.resources)}
    if not others:
        return False
    own = [crd.name, posixpath.basename(path)]
    answer = repository.search([*own, *sorted(others)], near=path, hints=["crd"]).widened()
    found = [file for file in answer if file.path != path and not is_set_apart(file.path, path)]
    if answer.gap or any(word in file.text for file in found for word in own):
        return False
    in_charts = [file.text for file in found if CRD_KIND in file.text and _is_in_a_chart(repository, file.path)]
    return all(any(name in text for text in in_charts) for name in others)


def _is_in_a_chart(repository: Repository, path: str) -> bool:
    steps = path.split("/")
    roots = (steps[:index] for index, step in enumerate(steps) if step in ("templates", "crds"))
    return any("/".join([*root, "Chart.yaml"]) in repository.paths for root in roots)
