"""The bundles of a change, as rules see them."""

import posixpath
from collections import defaultdict
from functools import cached_property

from rules.engine.snapshot import Snapshot
from rules.engine.unit import Unit
from rules.lib.kube.grants import CSV_INSTALL
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile, Written
from rules.lib.yaml.fields import dig, mapping_at, string_at

CSV = "ClusterServiceVersion"
CRD = "CustomResourceDefinition"
PACKAGE = "operators.operatorframework.io.bundle.package.v1"
CHANNELS = "operators.operatorframework.io.bundle.channels.v1"
DEFAULT_CHANNEL = "operators.operatorframework.io.bundle.channel.default.v1"


class Bundle:
    def __init__(self, unit: Unit, repository: Repository) -> None:
        self.folder = unit.path
        self.resources = unit.resources
        self._repository = repository
        self._by_kind: dict[str, list[Resource]] = defaultdict(list)
        for resource in unit.resources:
            self._by_kind[resource.kind].append(resource)

    def of_kind(self, kind: str) -> list[Resource]:
        return self._by_kind.get(kind, [])

    @cached_property
    def entries(self) -> dict[str, str]:
        """The name of each file and subfolder (ending in a slash), with its path or that of its first file."""
        entries: dict[str, str] = {}
        for path in self._repository.below(self.folder):
            name, slash, _ = path.removeprefix(self.folder).removeprefix("/").partition("/")
            entries.setdefault(name + slash, path)
        return entries

    @cached_property
    def is_fully_read(self) -> bool:
        """False if a file does not parse or is too large. What seems to be missing may then be in it."""
        read = {resource.path for resource in self.resources}
        manifests = (path for name, path in self.entries.items() if name.lower().endswith((".yaml", ".yml", ".json")))
        unread = [path for path in manifests if path not in read]
        return sum(not file.parsed.problem for file in self._repository.files(unread)) == len(unread)

    @cached_property
    def files(self) -> list[SourceFile]:
        """Those that hold resources."""
        files = self._repository.files(dict.fromkeys(resource.path for resource in self.resources))
        return [file for file in files if file.documents]

    @property
    def annotations_path(self) -> str:
        return metadata_path(self.folder, "annotations")

    def metadata(self, name: str) -> Resource | None:
        return metadata_file(self._repository, metadata_path(self.folder, name))

    @property
    def is_lookalike(self) -> bool:
        """The stub that bundles are generated from, or the format before bundles: a package with all its versions."""
        if self.annotations_path in self._repository.paths:
            return False
        return any(name.endswith("package.yaml") for name in self.entries) or all(map(_is_stub, self.of_kind(CSV)))


def metadata_path(manifests: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(manifests), f"metadata/{name}.yaml")


def metadata_file(repository: Repository, path: str) -> Resource | None:
    """A file that describes a bundle, as an object with no kind: findings can point into it, and edit it."""
    for file in repository.files([path]):
        for document in file.documents[:1]:
            return Resource(mapping_at(document.data), file.path, Written(file, document))
    return None


def _is_stub(csv: Resource) -> bool:
    return not string_at(csv.data, "spec", "install", "strategy") and not dig(csv.data, *CSV_INSTALL, "deployments")


def bundles(snapshot: Snapshot) -> list[Bundle]:
    found = (Bundle(unit, snapshot.repository) for unit in snapshot.units if unit.kind == "bundle")
    return [bundle for bundle in found if not bundle.is_lookalike]
