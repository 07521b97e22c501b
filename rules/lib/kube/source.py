"""A YAML or JSON file, and the Kubernetes objects written in it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rules.lib.kube.resource import Resource
from rules.lib.patterns import lazy_pattern
from rules.lib.yaml.document import Document
from rules.lib.yaml.edits import Edit, EditError
from rules.lib.yaml.fields import FieldPath, mappings_at, string_at
from rules.lib.yaml.file import YamlFile
from rules.lib.yaml.text import Location, Patch

# A CRD may name its versions as it likes, such as `preview`.
_API_VERSION = lazy_pattern(r"([a-z0-9.-]+/)?v\d\w*|[a-z0-9-]++\.[a-z0-9.-]++(?<!\.k8s\.io)/[a-z][a-z0-9-]*")
_KIND = lazy_pattern(r"[A-Za-z][A-Za-z0-9-]*")
_HEAD = 1000  # Characters, within which most files have their top keys.
# These configure a tool and never reach a cluster.
_TOOL_GROUPS = ("kustomize.config.k8s.io/", "skaffold/", "kind.x-k8s.io/", "scorecard.operatorframework.io/")


class SourceFile(YamlFile):
    @cached_property
    def resources(self) -> list[Resource]:
        return [
            Resource(data, self.path, Written(self, document, field))
            for document in self.documents
            for field, data in objects_in(document.data)
        ]

    @cached_property
    def flawed(self) -> list[Document]:
        """Those that may be meant as objects, and lack a usable `kind` or `apiVersion`."""
        return [document for document in self.documents if type_flaw(document.data)]

    @cached_property
    def may_hold_manifests(self) -> bool:
        """Decided from the text alone, so that it also answers for a file that does not parse."""
        return "apiVersion" in self.text and self.has_key("apiVersion") and self.has_key("kind")

    def has_key(self, key: str) -> bool:
        if self.text.startswith(f"{key}:") or f"\n{key}:" in self.text[:_HEAD]:
            return True
        return bool(re.search(rf"""(?m)(^|[{{,\r\ufeff])[ \t-]*(["']?){key}\2[ \t]*:""", self.text))


def is_assertion(path: str) -> bool:
    """KUTTL and Chainsaw match such files against a cluster. Their objects are partial, and never applied."""
    if not any(word in path.lower() for word in ("assert", "error", "check")):
        return False
    name = r"(\d+-(assert|errors?|check)[^/]*|([^/]*[-_])?(assert(ions?)?|errors)([-_][^/]*)?\.ya?ml)"
    return bool(re.search(rf"(?i)(^|/)[^/]*(test|e2e|kuttl|chainsaw)[^/]*/(.*/)?{name}$", path))


def type_flaw(data: Any) -> str:
    """What keeps a document that is meant as an object from being known as one. Empty if nothing does."""
    if not isinstance(data, dict) or "metadata" not in data or "sops" in data:
        return ""
    if "apiVersion" not in data:
        is_named = string_at(data, "kind")[:1].isupper() and string_at(data, "metadata", "name")
        return "no `apiVersion`" if is_named else ""
    if not data.get("kind"):
        return "no `kind`"
    if data["apiVersion"] == "builtin":  # It configures kustomize.
        return ""
    forms = {"apiVersion": _API_VERSION, "kind": _KIND}
    return next((f"a malformed `{key}`" for key, form in forms.items() if not form.fullmatch(string_at(data, key))), "")


def objects_in(data: Any, field: FieldPath = ()) -> Iterator[tuple[FieldPath, dict[str, Any]]]:
    """The objects in one document, with their paths: itself, a `List`'s items, a Template's objects."""
    api_version, kind = string_at(data, "apiVersion"), string_at(data, "kind")
    if not kind or not _API_VERSION.fullmatch(api_version) or api_version.startswith(_TOOL_GROUPS):
        return
    is_list = kind.endswith("List") and "items" in data
    if not is_list:
        yield field, data
    if is_list or kind == "Template":
        for item_field, item in mappings_at(data, "items" if is_list else "objects"):
            # The API server leaves the kind out of a `PodList`'s items.
            implied = {"apiVersion": api_version, "kind": kind.removesuffix("List")} if is_list else {}
            yield from objects_in(item if "kind" in item else implied | item, (*field, *item_field))


class Written(NamedTuple):
    """The origin of what stands in a file as it is, at `root` in one of its documents."""

    file: SourceFile
    document: Document
    root: FieldPath = ()

    def locate(self, field: FieldPath) -> Location:
        # A whole object is pointed at by its kind, not by thousands of lines.
        span = self.document.span((*self.root, *field))
        if span == self.document.span(self.root):
            span = self.document.span((*self.root, "kind"))
        return self.file.location(*span)

    def patches(self, edits: Sequence[Edit]) -> Iterator[Patch]:
        from rules.lib.yaml.rewrite import rewrite  # Most runs have nothing to fix.

        try:
            yield rewrite(self.file, self.document, edits, self.root)
        except EditError:
            return
