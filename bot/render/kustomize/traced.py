"""An object whose every value remembers its source while patches are applied to it.

This follows kustomize closely enough to tell who set what. Whether a patch is valid is for kustomize to say:
here, what does not fit is passed over.
"""

from functools import cached_property
from typing import Any

from rules.lib.kube.located import Located
from rules.lib.yaml.fields import dig, has_child, string_at

_BY_NAME = ("containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "webhooks")
# The lists of built-in kinds that a strategic merge does not replace, with the keys that tell their items apart.
MERGE_KEYS: dict[str | int, tuple[str, ...]] = {
    **dict.fromkeys((*_BY_NAME, "secrets", "resourceClaims", "schedulingGates", "matchConditions"), ("name",)),
    "ports": ("containerPort", "port"),
    "volumeMounts": ("mountPath",),
    "volumeDevices": ("devicePath",),
    "hostAliases": ("ip",),
    "topologySpreadConstraints": ("topologyKey",),
}


class Traced:
    def __init__(self, located: Located, *, operation: Located | None = None, is_setting: bool = False) -> None:
        self.located = located  # Where it was introduced.
        self.operation = operation  # The JSON patch operation whose whole value it is.
        self.is_setting = is_setting  # From a kustomization's field, which other objects share.
        self.merged: list[Located] = []  # The parts of patches that were merged into it since.
        self.removed: dict[str, Located] = {}  # For each deleted key, the `null`, `$patch` or operation that did it.
        self.hidden: Traced | None = None  # The value that it replaced.

    @cached_property
    def children(self) -> "dict[str, Traced] | list[Traced] | None":
        """Made on first use: most of a large object is never looked at."""
        if isinstance(self.located.value, dict):
            return {key: Traced(self.located.child(key)) for key in self.located.value}
        if isinstance(self.located.value, list):
            return [Traced(self.located.child(index)) for index in range(len(self.located.value))]
        return None

    @property
    def value(self) -> Any:
        if "children" not in vars(self) or self.children is None:
            return self.located.value
        if isinstance(self.children, list):
            return [child.value for child in self.children]
        return {key: child.value for key, child in self.children.items()}

    def at(self, *steps: str | int) -> "Traced | None":
        node = self
        for step in steps:
            if not has_child(node.children, step):
                return None
            node = dig(node.children, step)
        return node

    def string(self, *steps: str) -> str:
        node = self.at(*steps)
        return string_at(node.located.value) if node else ""

    def put(self, key: str, child: "Traced") -> None:
        if isinstance(self.children, dict):
            child.hidden = self.children.get(key)
            self.children[key] = child
            self.removed.pop(key, None)

    def remove(self, key: str, cause: Located) -> None:
        if isinstance(self.children, dict) and key in self.children:
            del self.children[key]
            self.removed[key] = cause


def merge(node: Traced, patch: Located, *, by_key: bool) -> None:
    """A strategic merge of one mapping. Without `by_key`, as in custom resources, lists are replaced."""
    node.merged.append(patch)
    for key, value in patch.value.items():
        part, old = patch.child(key), node.at(key)
        directive = string_at(value, "$patch")
        if key.startswith(("$patch", "$retainKeys", "$setElementOrder")):
            continue
        if value is None or directive == "delete":
            node.remove(key, part)
        elif isinstance(value, dict):
            if not old or not isinstance(old.children, dict) or directive == "replace":
                node.put(key, old := Traced(part._replace(value={})))
            merge(old, part, by_key=by_key)
        elif isinstance(value, list) and by_key and key in MERGE_KEYS:
            if not old or not isinstance(old.children, list) or {"$patch": "replace"} in value:
                node.put(key, old := Traced(part._replace(value=[])))
            _merge_items(old, part, MERGE_KEYS[key])
        else:
            node.put(key, Traced(part))


def _merge_items(node: Traced, patch: Located, keys: tuple[str, ...]) -> None:
    """The patch's items come first, which later JSON patches count on."""
    items = node.children
    assert isinstance(items, list)
    by_identity = {identity(item.value, keys): item for item in reversed(items)}
    first, named = [], set()
    for index, value in enumerate(patch.value):
        if not isinstance(value, dict) or value.keys() == {"$patch"}:
            continue
        part, item = patch.child(index), by_identity.pop(identity(value, keys), None)
        named.add(item)
        if value.get("$patch") == "delete":
            continue
        if item is None or value.get("$patch") == "replace":
            item = Traced(part._replace(value={}))
        else:
            part = part._replace(value={key: held for key, held in value.items() if key not in keys})
        merge(item, part, by_key=True)
        first.append(item)
    items[:] = first + [item for item in items if item not in named]


def identity(item: Any, keys: tuple[str, ...]) -> str:
    return repr([dig(item, key) for key in keys])


def operate(root: Traced, operation: Located) -> None:
    """Applies one operation of a JSON patch."""
    verb = string_at(operation.value, "op")
    new: Traced | None = Traced(operation.child("value"), operation=operation)
    if verb in ("move", "copy"):
        parent, step = _follow(root, string_at(operation.value, "from"))
        source = parent.at(step) if parent else None
        # The source's own spot, not its value: copies of copies would double in size each time.
        new = source and Traced(source.located)
        if parent and source and verb == "move":
            _take(parent, step, operation)
            new = source
    parent, step = _follow(root, string_at(operation.value, "path"))
    if parent is None or new is None or verb not in ("add", "replace", "remove", "move", "copy"):
        return
    if verb == "remove":
        _take(parent, step, operation)
    elif isinstance(step, str):
        parent.put(step, new)
    elif isinstance(parent.children, list):
        parent.children[step : step + (verb == "replace")] = [new]


def _take(parent: Traced, step: str | int, operation: Located) -> None:
    if isinstance(step, str):
        parent.remove(step, operation)
    elif isinstance(parent.children, list):
        del parent.children[step : step + 1]


def _follow(root: Traced, pointer: str) -> tuple[Traced | None, str | int]:
    """The parent of what a JSON pointer names, and the last step."""
    parent: Traced | None = None
    step: str | int = ""
    for token in pointer.split("/")[1:]:
        parent = parent.at(step) if parent else root
        if parent is None:
            break
        step = token.replace("~1", "/").replace("~0", "~")
        if isinstance(parent.children, list):
            if token == "-":
                step = len(parent.children)
            elif token.isdecimal() and len(token) < 10:
                step = int(token)
    return parent, step
