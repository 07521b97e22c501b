"""Committed renders: files that repeat a chart, a kustomization or a CRD which is also here."""

import posixpath
import re
from collections.abc import Iterator

from rules.engine.generated import GO_TYPES, RBAC_MARKERS, WEBHOOK_MARKERS, generator_of
from rules.engine.snapshot import Snapshot
from rules.engine.standing import standing_of
from rules.lib.kube.kustomization import KUSTOMIZATION_NAMES
from rules.lib.kube.repository import Repository, is_in_a_chart
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.yaml.fields import string_at

_HELM_SOURCE = r"(?m)^# Source: [^/\s]+/(?:\S*charts/)?(\S*(?:templates|crds)/\S+)"  # A subchart may lie anywhere.
_NAMED_AS_RENDER = r"(?i)(^|[/_.-])(install|all-in-one|bundle|releases?|rendered|generated|dist|static|manifests)[/_.-]"
_MOST_SOURCES = 50


def is_render(snapshot: Snapshot, resource: Resource) -> bool:
    """Whether it may have been written out from a source. Only finding that source shows that it was."""
    unit = snapshot.unit_of(resource)
    if standing_of(snapshot, resource) == "upstream" or (unit and unit.kind == "chart"):
        return False
    if generator_of(snapshot, resource) not in (None, GO_TYPES, RBAC_MARKERS, WEBHOOK_MARKERS):
        return True
    return any(
        names_templates(file)
        or (len({it.kind for it in file.resources}) > 1 and re.search(_NAMED_AS_RENDER, file.path))
        for file in snapshot.repository.files([resource.path])
    )


def names_templates(file: SourceFile) -> bool:
    """Helm writes the name above each document, so a CRD's megabytes need not be searched."""
    text = file.text[: file.text.find("apiVersion")] if len(file.documents) == 1 else file.text
    return "# Source: " in text and re.search(_HELM_SOURCE, text) is not None


def source_files(snapshot: Snapshot, render: Resource, repository: Repository) -> list[str]:
    """The files of `repository`, in a chart or kustomization, from which an object of a render may come."""
    texts = (file.text for file in snapshot.repository.files([render.path]))
    if templates := tuple({f"/{name}" for text in texts for name in re.findall(_HELM_SOURCE, text)}):
        found = [path for path in repository.paths if f"/{path}".endswith(templates)]
    else:
        kinds = ["Deployment", "Role"] if render.kind == "ClusterServiceVersion" else [render.kind]
        files = repository.search(kinds, near=render.path, hints=["config/", "templates/", "base"])
        declares = re.compile(rf"(?m)^kind:\W*(Cluster)?({'|'.join(map(re.escape, kinds))})\b").search
        found = [file.path for file in files if declares(file.text) and _is_built(repository, file.path)]
    own = (path for path in found if path != render.path and snapshot.settings(path).standing == "installed")
    return sorted(own)[:_MOST_SOURCES]


def crd_sources(snapshot: Snapshot, crd: Resource) -> Iterator[Resource]:
    """The CRD as controller-gen writes it, if this one is a copy of that for a chart, a bundle or an install file."""
    repository, unit = snapshot.repository, snapshot.unit_of(crd)
    if not ((unit and unit.kind in ("chart", "bundle")) or is_render(snapshot, crd)):
        return
    name = f"{string_at(crd.data, 'spec', 'group')}_{string_at(crd.data, 'spec', 'names', 'plural')}.yaml"
    paths = [
        path
        for path in repository.below(repository.project(crd.path))
        if posixpath.basename(path) == name
        and path != crd.path
        # A break in another channel or release was weighed for that one.
        and not re.search(r"experimental|\d\.\d|(^|/)manifests/", posixpath.dirname(path) + "/")
        and not is_in_a_chart(repository, path)
        and snapshot.settings(path).standing == "installed"
    ]
    yield from (each for file in repository.files(paths) for each in file.resources if each.identity == crd.identity)


def _is_built(repository: Repository, path: str) -> bool:
    markers = ("Chart.yaml", *KUSTOMIZATION_NAMES)
    return any(posixpath.join(folder, name) in repository.paths for folder in folders_above(path) for name in markers)
