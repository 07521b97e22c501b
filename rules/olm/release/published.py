"""A bundle as a catalog sees it, and the other releases that the repository shows."""

import posixpath
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from rules.engine.bundles import CHANNELS, CSV, DEFAULT_CHANNEL, PACKAGE, metadata_file, metadata_path
from rules.lib.kube.olm.graph import Node
from rules.lib.kube.olm.ranges import csv_version
from rules.lib.kube.placeholders import holds_stand_in, is_placeholder
from rules.lib.kube.repository import Repository
from rules.lib.kube.resource import Resource
from rules.lib.kube.versions import loose_version, version_order
from rules.lib.yaml.fields import FieldPath, dig, mapping_at, string_at, strings_at

NAME: FieldPath = ("metadata", "name")
VERSION: FieldPath = ("spec", "version")
REPLACES: FieldPath = ("spec", "replaces")
SKIP_RANGE: FieldPath = ("metadata", "annotations", "olm.skipRange")
NEIGHBOURS = 8  # On each side of a touched release. A package in a catalog may have hundreds.


class Published:
    def __init__(self, csv: Resource, annotations: Resource | None) -> None:
        self.csv, self.annotations = csv, annotations
        self.folder = posixpath.dirname(csv.path)
        self.version = csv_version(dig(csv.data, *VERSION))
        # A key in the wrong case is one fault, which `bundle/invalid` tells.
        spelt = (key for key in mapping_at(csv.data, *SKIP_RANGE[:-1]) if str(key).lower() == "olm.skiprange")
        skip_range = string_at(csv.data, *SKIP_RANGE) or string_at(csv.data, *SKIP_RANGE[:-1], next(spelt, ""))
        replaces = string_at(csv.data, *REPLACES)
        self.node = Node(csv.name, self.version, replaces, tuple(strings_at(csv.data, "spec", "skips")), skip_range)
        self.has_placeholders = holds_stand_in([csv.name, replaces, self.node.skips]) or is_placeholder(skip_range)
        values = mapping_at(annotations and annotations.data, "annotations")
        self.package, self.default_channel = string_at(values, PACKAGE), string_at(values, DEFAULT_CHANNEL)
        self.channels = channels_in(annotations)
        self.openshift = str(values.get("com.redhat.openshift.versions", ""))

    @property
    def is_stand_in(self) -> bool:
        """What scaffolds and development branches have in place of a version."""
        return not self.version or bool(re.match(r"0\.0\.[01]\b|99+\.", str(self.version)))


def channels_in(annotations: Resource | None) -> list[str]:
    written = string_at(annotations and annotations.data, "annotations", CHANNELS)
    return [name.strip() for name in written.split(",") if name.strip()]


def read_published(repository: Repository, folders: Iterable[str]) -> list[Published]:
    """Two files of each bundle, in one batch. Its CSV is known by its name, as catalogs' pipelines know it."""
    csvs = {folder: [path for path in repository.below(folder) if _is_csv_name(path)] for folder in folders}
    repository.files(path for folder, paths in csvs.items() for path in (*paths, metadata_path(folder, "annotations")))
    found = []
    for folder, paths in csvs.items():
        resources = [each for file in repository.files(paths) for each in file.resources if each.kind == CSV]
        if len(resources) == 1:
            found.append(Published(resources[0], metadata_file(repository, metadata_path(folder, "annotations"))))
    return found


def _is_csv_name(path: str) -> bool:
    return re.search(r"(?i)(clusterserviceversion|csv)[^/]*\.(ya?ml|json)$", path) is not None


class Shelf(NamedTuple):
    """A folder with a subfolder for each release: `operators/cache/1.2.0/manifests`."""

    folder: str
    below_version: str  # The rest of the way to the manifests.

    def version_of(self, manifests: str) -> str:
        return manifests.removeprefix(self.folder).strip("/").partition("/")[0]

    def releases(self, repository: Repository) -> set[str]:
        """Their manifests' folders. Costs no read."""
        versions = {self.version_of(path) for path in repository.below(self.folder)}
        folders = (
            posixpath.join(self.folder, each, self.below_version).rstrip("/") for each in versions if _is_version(each)
        )
        return {folder for folder in folders if repository.below(folder)}

    def around(self, folders: Collection[str], touched: Collection[str], named: Collection[str]) -> list[str]:
        """The touched releases, their neighbours, the newest ones, and those of the named versions."""
        ordered = sorted(folders, key=lambda folder: version_order(self.version_of(folder)))
        near = set(ordered[-NEIGHBOURS:])
        for index, folder in enumerate(ordered):
            if folder in touched or self.version_of(folder).removeprefix("v") in named:
                reach = NEIGHBOURS if folder in touched else 0
                near.update(ordered[max(0, index - reach) : index + reach + 1])
        return [folder for folder in ordered if folder in near]


def shelf_of(manifests: str) -> Shelf | None:
    steps = manifests.split("/")
    for depth in range(len(steps) - 1, max(-1, len(steps) - 4), -1):
        if _is_version(steps[depth]):
            return Shelf("/".join(steps[:depth]), "/".join(steps[depth + 1 :]))
    return None


def _is_version(name: str) -> bool:
    return name.count(".") >= 2 and loose_version(name) is not None
