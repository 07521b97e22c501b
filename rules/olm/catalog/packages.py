"""The packages that a change touches, each with all its objects. Only the package's own folder is read."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import islice

from rules.engine.snapshot import Snapshot
from rules.lib.kube.olm.catalog import BUNDLE, CHANNEL, DEPRECATIONS, PACKAGE, Blob, Catalog, is_catalog, read_catalog
from rules.lib.kube.source import SourceFile
from rules.lib.paths import folders_above
from rules.lib.yaml.fields import mappings_at, string_at

MOST_FILES = 1000  # Of one package.
_SCHEMAS = (PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS)


class _Index:
    """The objects of a file or folder, by package. One file may hold hundreds of packages."""

    def __init__(self, blobs: Iterable[Blob]) -> None:
        self.by_package: dict[str, list[Blob]] = {}
        for blob in blobs:
            if blob.kind in _SCHEMAS and blob.package:
                self.by_package.setdefault(blob.package, []).append(blob)
        self.declared = [name for name, own in self.by_package.items() if any(it.kind == PACKAGE for it in own)]


class Package:
    def __init__(self, name: str, path: str, index: _Index, *, is_fully_read: bool = True) -> None:
        self.name, self.path, self.is_fully_read = name, path, is_fully_read  # `path` is a touched file of it.
        self.blobs = index.by_package.get(name, [])
        # A package that is declared where this one is not.
        self.instead = index.declared[0] if index.declared and not self.of(PACKAGE) else ""
        # An object that misspells its package's name would seem to be missing.
        self._has_strays = len(index.by_package) > len(index.declared)
        self.is_template = any(blob.in_template for blob in self.blobs)

    def of(self, schema: str) -> list[Blob]:
        return [blob for blob in self.blobs if blob.kind == schema]

    @cached_property
    def is_whole(self) -> bool:
        """False for pieces that a script puts together: what they lack may come from there."""
        has_bundles = self.is_template or self.of(BUNDLE)
        return bool(
            self.is_fully_read and self.of(PACKAGE) and self.of(CHANNEL) and has_bundles and not self._has_strays
        )

    @property
    def deprecated(self) -> set[str]:
        entries = (entry for blob in self.of(DEPRECATIONS) for _, entry in mappings_at(blob.data, "entries"))
        return {string_at(entry, "reference", "name") for entry in entries}


class Catalogs:
    """Get it with `snapshot.shared(Catalogs)`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._repository = snapshot, snapshot.repository
        self._read: dict[SourceFile, Catalog] = {}
        self._packages: dict[tuple[str, str], Package] = {}
        self._folders: dict[tuple[str, str], Package] = {}
        self._in_file = cache(self._index_file)
        self.touched = self._repository.files(_inputs(snapshot))

    def read(self, file: SourceFile) -> Catalog:
        if file not in self._read:
            self._read[file] = read_catalog(file) if is_catalog(file) else Catalog([])
        return self._read[file]

    def packages(self) -> list[Package]:
        """Also those that lost a file."""
        named = list(self._named_in(self.touched))
        if before := self._snapshot.before:
            gone = [file for file in before.shared(Catalogs).touched if file.path not in self._repository.paths]
            old = before.shared(Catalogs)
            named += (it for it in old._named_in(gone) if not old.package(*it).is_template)
        return list(dict.fromkeys(self.package(name, path) for name, path in named))

    def package(self, name: str, path: str) -> Package:
        if (name, path) not in self._packages:
            self._packages[name, path] = self._gather(name, path)
        return self._packages[name, path]

    def _named_in(self, files: list[SourceFile]) -> Iterator[tuple[str, str]]:
        return ((name, file.path) for file in files for name in self._in_file(file.path).by_package)

    def _index_file(self, path: str) -> _Index:
        return _Index(blob for file in self._repository.files([path]) for blob in self.read(file).blobs)

    def _gather(self, name: str, path: str) -> Package:
        alone = Package(name, path, self._in_file(path))
        folders = list(islice(folders_above(path), 2))
        is_in_own_folder = posixpath.basename(folders[0]) == name
        if alone.is_template or (alone.is_whole and not is_in_own_folder) or alone.instead:
            return alone
        # Channels and bundles may lie in subfolders of the package's.
        is_in_subfolder = not alone.of(PACKAGE) and not is_in_own_folder
        for folder in folders[: 1 + (is_in_subfolder and self._may_be_subfolder(name, folders))]:
            if (name, folder) not in self._folders:
                self._folders[name, folder] = self._in_folder(name, folder, path)
            package = self._folders[name, folder]
            if len({blob.path for blob in package.of(PACKAGE)}) > 1:
                break  # The files are catalogs of their own, one for each release of OpenShift, say.
            if package.of(PACKAGE):
                return package
        return alone

    @staticmethod
    def _may_be_subfolder(name: str, folders: list[str]) -> bool:
        own, above = posixpath.basename(folders[0]), posixpath.basename(folders[-1])
        return above == name or any(word in own for word in ("channel", "bundle", "version", "release"))

    def _in_folder(self, name: str, folder: str, near: str) -> Package:
        paths = [path for path in self._repository.below(folder) if path.lower().endswith((".yaml", ".yml", ".json"))]
        if len(paths) > MOST_FILES:
            self._snapshot.skip(
                near, f"its package is not checked as a whole: the folder has over {MOST_FILES:,} files"
            )
            return Package(name, near, _Index([]), is_fully_read=False)
        files = self._repository.files(paths)
        catalogs = [self.read(file) for file in files if name in file.text]
        blobs = [blob for catalog in catalogs for blob in catalog.blobs if not blob.in_template]
        # opm leaves out what an `.indexignore` names.
        is_plain = posixpath.join(folder, ".indexignore") not in self._repository.paths
        is_read = len(files) == len(paths) and not any(catalog.problem for catalog in catalogs)
        return Package(name, near, _Index(blobs), is_fully_read=is_read and is_plain)


def _inputs(snapshot: Snapshot) -> list[str]:
    return sorted(path for unit in snapshot.units if unit.kind == "catalog" for path in unit.inputs)
