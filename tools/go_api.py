"""Reads the types of one revision of k8s.io/api, for the releases that no server was run of."""

import re
import subprocess
from collections import defaultdict
from typing import NamedTuple

_PLAIN = {"string": "string", "bool": "bool", "int32": "int32", "int64": "int64", "int": "int64", "[]byte": "bytes"}
_IMPORTED = {
    "resource.Quantity": "quantity",
    "intstr.IntOrString": "int-or-string",
    "metav1.Time": "time",
    "metav1.MicroTime": "microtime",
    "metav1.Duration": "string",
    "types.UID": "string",
    "types.NodeName": "string",
    **{f"metav1.{name}": f"meta/v1.{name}" for name in ("ObjectMeta", "LabelSelector", "Condition")},
}


class Api(NamedTuple):
    fields: dict[str, dict[str, str]]  # As in the generated data: `apps/v1.Deployment`, `spec`, and its type.
    values: dict[tuple[str, str], list[str]]  # Of a field whose type has constants.
    kinds: dict[tuple[str, str], tuple[str, bool]]  # By `apiVersion` and kind: its type, and if it is namespaced.


def read_api(clone: str, revision: str) -> Api:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True, check=True).stdout

    sources: defaultdict[str, str] = defaultdict(str)
    for path in git("ls-tree", "-r", "--name-only", revision).split():
        if re.fullmatch(r"\w+/v\w+/(register|(\w+_)?types(?!_swagger|_test)\w*)\.go", path):
            sources[path.rpartition("/")[0]] += git("show", f"{revision}:{path}")
    packages = {name: _Package(name, text) for name, text in sources.items()}
    api = Api({}, {}, {})
    for package in packages.values():
        for struct in package.structs:
            name = f"{package.name}.{struct}"
            api.fields[name] = {}
            for key, owner, go_type in package.members(struct, packages):
                api.fields[name][key] = owner.translated(go_type, packages)
                if values := owner.constants.get(go_type.lstrip("*[]")):
                    api.values[name, key] = values
        for kind, is_namespaced in package.kinds.items():
            api.kinds[package.api_version, kind] = f"{package.name}.{kind}", is_namespaced
    return api


class _Package:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        group = re.search(r'GroupName = "(.*)"', text)
        self.api_version = f"{group[1] if group else ''}/{name.partition('/')[2]}".lstrip("/")
        self.structs = dict(
            re.findall(r"(?ms)^type (\w+) struct ?\{(.*?)^\}", re.sub(r"struct ?\{\}", "struct {\n}", text))
        )
        self.aliases = dict(re.findall(r"(?m)^type (\w+) (?:= )?(?!struct)(\S+)", text))
        self.imports = {
            alias or path.rpartition("/")[2]: path for alias, path in re.findall(r'(\w*) ?"k8s.io/api/(\w+/\w+)"', text)
        }
        self.constants: defaultdict[str, list[str]] = defaultdict(list)
        for type_name, value in re.findall(r'(?m)^(?:const)?\s+\w+\s+(\w+)\s+= "(.*?)"', text):
            self.constants[type_name].append(value)
        marked = re.findall(r"(?ms)^// \+genclient$(.*?)^type (\w+) struct", text)
        self.kinds = {kind: "+genclient:nonNamespaced" not in markers for markers, kind in marked}

    def members(self, struct: str, packages: dict[str, "_Package"]) -> list[tuple[str, "_Package", str]]:
        found = []
        for go_type, key in re.findall(r'(?m)^\t(?:\w+\s+)?([^\s/]+)\s+`[^`]*?json:"([^",]*)', self.structs[struct]):
            if go_type == "metav1.TypeMeta":
                found += [("apiVersion", self, "string"), ("kind", self, "string")]
            elif not key:
                owner, name = self._resolved(go_type.lstrip("*"), packages)
                found += owner.members(name, packages) if name in owner.structs else []
            elif key != "-":
                found.append((key, self, go_type))
        return found

    def translated(self, go_type: str, packages: dict[str, "_Package"]) -> str:
        go_type = go_type.lstrip("*")
        if known := _PLAIN.get(go_type) or _IMPORTED.get(go_type):
            return known
        if container := re.fullmatch(r"(\[\]|map\[[\w.]+\])(.*)", go_type):
            return ("[]" if container[1] == "[]" else "{}") + self.translated(container[2], packages)
        owner, name = self._resolved(go_type, packages)
        if name in owner.aliases:
            return owner.translated(owner.aliases[name], packages)
        return f"{owner.name}.{name}" if name in owner.structs else "any"

    def _resolved(self, go_type: str, packages: dict[str, "_Package"]) -> tuple["_Package", str]:
        alias, _, name = go_type.rpartition(".")
        return (packages[self.imports[alias]], name) if alias in self.imports else (self, go_type)
