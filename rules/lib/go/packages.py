"""The Go packages of one tree, read as they are needed."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from rules.lib.go.layout import api_folders, is_go_source, may_declare_constants, may_declare_types
from rules.lib.go.syntax import Constant, Declaration, GoFile, Type, parse
from rules.lib.kube.repository import Repository
from rules.lib.yaml.text import TextFile

MOST_PACKAGES = 12  # That are searched for one kind.
_MOST_MODULES = 50
_REPLACED = r"(?m)^(?:replace)?[ \t]*+(\S++)(?: v\S++)?[ \t]++=>[ \t]++\."


class _Module(NamedTuple):
    path: str
    folder: str
    replaced: list[str]  # The modules that it takes from folders.


class Package:
    def __init__(self, sources: list[TextFile]) -> None:
        self._sources = sources
        self.files = files = [parse(it) for it in sources if may_declare_types(it.text) or ") Marshal" in it.text]
        self.types = {name: (file, declaration) for file in files for name, declaration in file.types.items()}
        self.marshalled = {name for file in files for name in file.marshalled}
        self.is_broken = any(file.is_broken for file in files)
        # Of two that disagree, controller-gen takes the first.
        self._markers = {it.name: it.value for it in reversed([it for file in files for it in file.package_markers])}
        self.group = self._markers.get("groupName", "").strip('"')
        self.version = self._markers.get("versionName") or next((file.package for file in files), "")
        self.is_optional_by_default = "kubebuilder:validation:Optional" in self._markers

    def constants_of(self, name: str) -> list[Constant]:
        files = (parse(it) for it in self._sources if name in it.text and may_declare_constants(it.text))
        return [constant for file in files for constant in file.constants.get(name, ())]

    @cached_property
    def kinds(self) -> dict[str, Declaration]:
        """The types for which controller-gen writes a version of a CRD."""
        if not self.group or "kubebuilder:skip" in self._markers:
            return {}
        return {
            name: declaration
            for name, (_, declaration) in self.types.items()
            if name[:1].isupper()
            and {"TypeMeta", "ObjectMeta"} <= {field.type.name for field in declaration.fields}
            and not any(marker.name == "kubebuilder:skipversion" for marker in declaration.markers)
        }


class Packages:
    def __init__(self, repository: Repository, replaced: Mapping[str, TextFile] | None = None) -> None:
        self.repository = repository
        self._replaced = replaced or {}
        self._packages: dict[str, Package] = {}
        self.with_kind = cache(self._with_kind)

    def at(self, folder: str) -> Package:
        if folder not in self._packages:
            paths = (path for path in self.repository.below(folder) if posixpath.dirname(path) == folder)
            files = (self._replaced.get(file.path, file) for file in self.repository.files(filter(is_go_source, paths)))
            self._packages[folder] = Package([file for file in files if "go:build ignore\n" not in file.text])
        return self._packages[folder]

    def of(self, file: GoFile) -> Package:
        return self.at(posixpath.dirname(file.path))

    def declaration_of(self, named: Type, file: GoFile) -> tuple[GoFile, Declaration] | None:
        """None for a type that is built in, or another project's."""
        if not named.package:
            return self.of(file).types.get(named.name)
        path = file.imports.get(named.package, "")
        module = next((it for it in self._modules if f"{path}/".startswith(f"{it.path}/")), None)
        if module is None or not self._is_built_with(file, module):
            return None
        return self.at(posixpath.join(module.folder, path[len(module.path) + 1 :]).rstrip("/")).types.get(named.name)

    def _is_built_with(self, file: GoFile, module: _Module) -> bool:
        """A module may depend on a published version of its neighbour, and not on what stands here."""
        around = (it for it in self._modules if not it.folder or file.path.startswith(f"{it.folder}/"))
        own = max(around, key=lambda it: len(it.folder), default=module)
        return own == module or module.path in own.replaced or "go.work" in self.repository.paths

    def _with_kind(self, group: str, version: str, kind: str) -> Package | None:
        """The package from which a version of a CRD is generated."""

        def unlikeliness(folder: str) -> tuple[bool, bool, str]:
            has_file = any(kind.lower() in path.replace("_", "") for path in self.repository.below(folder))
            return not has_file, group.partition(".")[0] not in folder, folder

        named_otherwise = re.compile(rf"(?!{re.escape(version)}$)v\d").match
        folders = (folder for folder in self.api_folders if not named_otherwise(posixpath.basename(folder)))
        packages = map(self.at, sorted(folders, key=unlikeliness)[:MOST_PACKAGES])
        return next((it for it in packages if (it.group, it.version) == (group, version) and kind in it.kinds), None)

    def reached_from(self, file: GoFile, root: Declaration) -> Iterator[tuple[str, str]]:
        """The folder and name of each type that a resource of this kind can hold."""
        seen, pending = {root.location}, [(file, root)]
        while pending:
            file, declaration = pending.pop()
            yield posixpath.dirname(file.path), declaration.name
            for written in (declaration.type, *(field.type for field in declaration.fields)):
                while written.element:
                    written = written.element
                if (found := self.declaration_of(written, file)) and found[1].location not in seen:
                    seen.add(found[1].location)
                    pending.append(found)

    @cached_property
    def api_folders(self) -> set[str]:
        return api_folders(self.repository.paths)

    @cached_property
    def _modules(self) -> list[_Module]:
        """The longest path first."""
        paths = [path for path in self.repository.paths if f"/{path}".endswith("/go.mod") and "vendor/" not in path]
        modules = [
            _Module(match[1], posixpath.dirname(file.path), re.findall(_REPLACED, file.text))
            for file in self.repository.files(sorted(paths, key=len)[:_MOST_MODULES])
            if (match := re.search(r'(?m)^module[ \t]+"?([^\s"]+)', file.text))
        ]
        return sorted(modules, key=lambda module: -len(module.path))
