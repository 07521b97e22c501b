"""The CRDs that a change to Go types leaves behind."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from rules.drift.common.homes import is_shipped, rank
from rules.drift.common.outlines import written_objects
from rules.drift.common.schemas import Generated, Lag, lags_of_kind, lags_of_schema
from rules.engine.snapshot import Snapshot
from rules.lib.apiserver.definition import CRD_KIND, Definition, definitions
from rules.lib.go.kinds import generator_version
from rules.lib.go.layout import ENUM_MARKER, may_declare_constants, may_declare_types
from rules.lib.go.packages import MOST_PACKAGES, Package, Packages
from rules.lib.go.syntax import Declaration, parse
from rules.lib.go.values import value_of
from rules.lib.kube.answer import Answer
from rules.lib.kube.source import SourceFile
from rules.lib.quoting import code


class Behind(NamedTuple):
    kind: str
    version: str
    path: str  # Of the CRD. Empty where there is none.
    lag: Lag


def crds_behind(before: Snapshot, after: Snapshot, touched: list[str]) -> Iterator[Behind]:
    old, new = Packages(before.repository), Packages(after.repository)
    in_apis = [path for path in touched if posixpath.dirname(path) in new.api_folders]
    for file in after.repository.files(in_apis):
        if may_declare_types(file.text) and parse(file).is_broken:
            after.skip(file.path, "it does not parse as Go, so its types are not compared with the CRDs")
    for folder, kind in _kinds_holding(new, _changed_types(old, new, in_apis) | _changed_enums(old, new, in_apis)):
        yield from _behind(after, old, new, folder, kind)
    for folder in sorted({posixpath.dirname(path) for path in touched if path not in after.repository.paths}):
        if folder in old.api_folders:
            yield from _versions_left(after, old.at(folder), new)


def _versions_left(after: Snapshot, old: Package, new: Packages) -> Iterator[Behind]:
    """controller-gen drops a version whose type is gone, and leaves the file of a kind that is gone altogether."""
    for kind, declaration in old.kinds.items():
        if declaration.location.path in after.repository.paths or new.with_kind(old.group, old.version, kind):
            continue
        crd = _generated(after, old, kind, declaration.location.path)
        if crd and crd.version(old.version) and any(new.with_kind(old.group, it.name, kind) for it in crd.versions):
            lag = Lag("", None, declaration.location, "is gone from Go and still in the CRD", "base")
            yield Behind(kind, old.version, crd.resource.path, lag)


def _changed_types(old: Packages, new: Packages, paths: list[str]) -> set[tuple[str, str]]:
    """By folder and name. Most changes to Go end here, with only the touched files read."""

    def meaning(it: Declaration) -> object:
        fields = [(*field[:3], [marker.text for marker in field.markers]) for field in it.fields]
        return it.type, fields, [marker.text for marker in it.markers]

    def declared(packages: Packages) -> dict[tuple[str, str], object]:
        meanings: dict[tuple[str, str], object] = {}
        for file in (parse(file) for file in packages.repository.files(paths) if may_declare_types(file.text)):
            folder = posixpath.dirname(file.path)
            meanings |= {(folder, name): meaning(declaration) for name, declaration in file.types.items()}
            if any(marker.name == "kubebuilder:validation:Optional" for marker in file.package_markers):
                meanings[folder, ""] = True
        return meanings

    was, now = declared(old), declared(new)
    changed = {key for key in {**was, **now} if was.get(key) != now.get(key)}
    whole = {(folder, name) for folder, own in changed if not own for name in new.at(folder).kinds}
    return {(folder, name) for folder, name in changed if name and (folder, name) in now} | whole


def _changed_enums(old: Packages, new: Packages, paths: list[str]) -> set[tuple[str, str]]:
    def constants(packages: Packages) -> set[tuple[str, str, str]]:
        files = (parse(file) for file in packages.repository.files(paths) if may_declare_constants(file.text))
        return {
            (posixpath.dirname(file.path), name, constant.value)
            for file in files
            for name, own in file.constants.items()
            for constant in own
        }

    def is_enum(folder: str, name: str) -> bool:
        declared = new.at(folder).types.get(name)
        return declared is not None and any(f"+{marker.text}" == ENUM_MARKER for marker in declared[1].markers)

    return {(folder, name) for folder, name, _ in constants(old) ^ constants(new) if is_enum(folder, name)}


def _kinds_holding(packages: Packages, changed: set[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Other packages are searched only for a type that no kind beside it holds."""
    own, unheld = sorted({folder for folder, _ in changed}), set(changed)
    others = sorted(packages.api_folders.difference(own), key=lambda it: (-len(posixpath.commonprefix([it, *own])), it))
    for folder in (*own, *others[:MOST_PACKAGES]):
        if folder not in own and not unheld:
            return
        package = packages.at(folder)
        for kind in package.kinds:
            if held := changed.intersection(packages.reached_from(*package.types[kind])):
                unheld -= held
                yield folder, kind


def _behind(after: Snapshot, old: Packages, new: Packages, folder: str, kind: str) -> Iterator[Behind]:
    package, old_package = new.at(folder), old.at(folder)
    if package.is_broken or old_package.is_broken:
        return
    root = value_of(new, *package.types[kind])
    near, name = root.location.path, package.version
    definition = _generated(after, package, kind, near)
    if definition is None:
        if kind not in old_package.kinds and _would_have_a_crd(after, old_package, package, kind):
            what = "has no CRD, so the API server does not know the kind"
            yield Behind(kind, name, "", Lag("", None, root.location, what))
        return
    path, version = definition.resource.path, definition.version(name)
    olds = (it for file in old.repository.files([path]) for it in definitions(written_objects(file) or ()))
    was = next((it for it in olds if it.name == definition.name), None)
    old_version = was.version(name) if was else None
    old_root = value_of(old, *old_package.types[kind]) if kind in old_package.kinds else None
    generator = generator_version(definition)
    lags: list[Lag] = []
    if not version:
        if not old_root and not old.with_kind(package.group, name, kind):
            lags = [Lag("", None, root.location, "is not among the versions of its CRD, so it is not served")]
    elif was and old_version and old_root:
        lags += lags_of_kind((old_root, root), (was, old_version), (definition, version))
        lags += lags_of_schema(Generated(old_root, old_version.schema), Generated(root, version.schema, generator))
    elif not old_version:
        lags += lags_of_schema(None, Generated(root, version.schema, generator))
    if not generator and not any(it.name.startswith("kubebuilder:") for it in root.declarations[0].markers):
        lags = [lag for lag in lags if lag.aspect is None]  # A CRD that is written by hand shares only its fields.
    yield from (Behind(kind, name, path, lag) for lag in lags)


def _crd_files(snapshot: Snapshot, kind: str, near: str) -> Answer[SourceFile]:
    repository = snapshot.repository
    # An API is often a module of its own, inside the project that holds the CRDs.
    project = repository.project(near)
    if project and not any("crd" in path.removeprefix(project) for path in repository.below(project)):
        near = posixpath.join(repository.project(project), "go.mod")
    declares = re.compile(rf"""kind["']?: *["']?{re.escape(kind)}\b""").search
    files = repository.search([CRD_KIND], near=near, hints=("crd", "customresource"))
    return files.each(lambda file: [file] if is_shipped(snapshot, file.path) and declares(file.text) else [])


def _generated(snapshot: Snapshot, package: Package, kind: str, near: str) -> Definition | None:
    """The copy that controller-gen writes. The others are for `drift/crd`."""
    nearest = _crd_files(snapshot, kind, near)
    for files in nearest, None:
        found = [file for file in files or nearest.widened("hinted") if package.group in file.text]
        for file in sorted(found, key=lambda file: rank(snapshot.repository, file.path)):
            for definition in definitions(written_objects(file) or ()):
                if (definition.group, definition.kind) == (package.group, kind):
                    return definition
    return None


def _would_have_a_crd(snapshot: Snapshot, old: Package, new: Package, kind: str) -> bool:
    """Whether it is marked as a resource, those before it have CRDs, and it surely has none."""
    declaration = new.kinds[kind]
    near = declaration.location.path
    if not any(marker.text in ("kubebuilder:object:root=true", "genclient") for marker in declaration.markers):
        return False
    if old.kinds:
        has_precedent = all(_generated(snapshot, old, other, near) for other in old.kinds)
    else:
        projects = snapshot.repository.files([posixpath.join(snapshot.repository.project(near), "PROJECT")])
        has_precedent = any(re.search(rf"kind: {re.escape(kind)}\s", file.text) for file in projects)
    files = _crd_files(snapshot, kind, near)
    return has_precedent and files.has(lambda it: new.group in it.text, f"if {code(kind)} has a CRD", "hinted") is False
