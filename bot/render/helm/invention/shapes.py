"""Makes up a value of the shape that the templates, the schema or the comments expect."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from bot.render.helm.invention.hints import Hints
from bot.render.helm.invention.model import Model, canonical, is_astray
from bot.render.helm.invention.samples import as_block, kind_by_name, kind_of, names_a_thing, sample_for, word_for
from bot.render.helm.values import last_key
from rules.lib.gotemplate.records import Read
from rules.lib.gotemplate.terms import ANY, Path, Term, Value, parts
from rules.lib.yaml.fields import dig, list_at

_DEEPEST = 5
_TAKE_TEXT = ("tpl", "quote", "squote", "b64enc", "trim", "trunc", "upper", "lower", "printf", "nindent", "indent")
_TAKE_ONLY_TEXT = ("regexMatch", "hasPrefix", "hasSuffix", "contains", "upper", "lower", "trunc", "replace")
_TAKE_COLLECTIONS = ("toYaml", "toJson", "toPrettyJson", "toRawJson")
_ENCODE = ("quote", "squote", "b64enc", "int", "int64")  # What they print is one scalar, whatever they are given.
_COMMON_CHOICES = {
    "type": ["ClusterIP", "NodePort", "LoadBalancer"],
    "kind": ["Deployment", "StatefulSet", "DaemonSet"],
}


class Shapes:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.hints = Hints(model)
        self._reads: dict[Path, list[Read]] = {}
        self._samples: dict[tuple[object, ...], Any] = {}
        self._is_needed, self._tested_by = cache(self._is_used_unasked), cache(_tested_by)

    def sample(self, path: Path, now: Any, kind: type | None = None, suffix: str = "", depth: int = 0) -> Any:
        """`now` is its default. `suffix` tells the entries of a collection apart."""
        if (key := (path, repr(now), kind, suffix, depth)) not in self._samples:
            self._samples[key] = self._sample(path, now, kind, suffix, depth)
        return self._samples[key]

    def _sample(self, path: Path, now: Any, kind: type | None, suffix: str, depth: int) -> Any:
        reads = self._reads_at(path)
        name, kind = last_key(tuple(step for step in path if step != ANY)), kind or self._kind(path, now, reads)
        word = word_for(name) + suffix
        keys = [read.path[len(path)] for read in reads if len(read.path) > len(path)]
        is_ranged = any(read.use == "range" and read.path == path for read in reads)
        # An item that is gone through and also asked for fields is a record, which is printed key by key.
        is_record = path[-1:] == (ANY,) and any(isinstance(key, str) and key != ANY for key in keys)
        if depth < _DEEPEST and (kind is list or (kind is dict and not is_record and (is_ranged or ANY in keys))):
            if self._is_taken_apart((*path, ANY)):
                items = [self.sample((*path, ANY), None, None, f"{suffix}-{it}", depth + 1) for it in "ab"]
                made = items if kind is list else {f"{word}-{it}": item for it, item in zip("ab", items, strict=True)}
                return _added_to(now, made)
        elif depth < _DEEPEST and kind is dict and keys:
            named = [key for key in dict.fromkeys(keys) if isinstance(key, str) and key != ANY]
            needed = [key for key in named if self._is_needed((*path, key))]
            # A section that is only there so that a field can be asked for stays empty.
            if not needed and (depth == 0 or path[-1] == ANY):
                needed = sorted(named, key=lambda key: self._has_fields((*path, key)))[:1]
            return _added_to(now, {key: self.sample((*path, key), None, None, suffix, depth + 1) for key in needed})
        if path[-1:] == (ANY,):
            item = sample_for(name, list, word)[0]
            if kind is str and isinstance(item, dict) and "kind" in item:  # A whole object, written as text.
                return as_block(item)
            name = name.removesuffix("s")
        examples = (it for it in self.hints.examples(path) if kind_of(it) is kind and kind is not bool)
        example, usual = json.loads(json.dumps(next(examples, None), default=str)), sample_for(name, kind, word)
        if kind is str and not example and any(_is_pasted(read) for read in reads if read.path == path):
            collection = kind_of(sample_for(name, None))
            collection = collection if collection in (dict, list) else list if name.endswith("s") else dict
            return as_block(sample_for(name, collection, word))
        if isinstance(example, list) and len(example) == 1:
            example *= 2
        return _added_to(now, example or usual)

    def of_each_kind(self, path: Path, now: Any) -> tuple[Any, ...]:
        kinds = dict.fromkeys((self._kind(path, now, self._reads_at(path)), str, dict, list, int, bool))
        return tuple(self.sample(path, None, kind) for kind in kinds)

    def other_shapes(self, path: Path, value: Any) -> list[Any]:
        """What else a value that goes whole into the YAML may be meant to hold."""
        functions = {read.function for read in self._reads_at(path) if read.path == path and read.use == "whole"}
        as_map, as_list = (sample_for(last_key(path), kind) for kind in (dict, list))
        if isinstance(value, dict | list):
            texts = ["my-key: my-a", "my-other-key: my-b"]
            shapes = [as_map, as_list, [as_map], texts] if functions or self._reads_at((*path, ANY)) else []
            # Charts often write `{}` for `[]`, but not where the name agrees with the default.
            declared = kind_of(dig(self._model.defaults, *path)) or kind_of(next(self.hints.examples(path), None))
            if declared is kind_by_name(last_key(path)) is kind_of(value):
                shapes = [shape for shape in shapes if kind_of(shape) is kind_of(value)]
            # `toYaml` also quotes a text, and only the name made a collection of it.
            shapes += ["my-a"] * (declared is kind_by_name(last_key(path)) is None and "toYaml" in functions)
            return [] if self._has_fields(path) else [shape for shape in shapes if shape != value]
        # A helper that is not here may take anything.
        shapes = [as_map, as_list] if functions & {*_TAKE_COLLECTIONS, "include"} else []
        shapes += ["my-a"] * (isinstance(value, str) and not re.fullmatch(r"my-\S+", value))
        return shapes + (["my-key: my-a", "- my-a"] if functions - {*_TAKE_COLLECTIONS, *_ENCODE} else [])

    def choices(self, path: Path, now: Any, constants: list[Any]) -> Iterator[Any]:
        """The words and numbers that a value which is compared may be meant to have."""
        listed = list_at(self.hints.schema(path), "enum")
        common = _COMMON_CHOICES.get(last_key(path), [])
        found = [*constants, *self._model.compared.get(path, ()), *listed, *(common if now in common else ())]
        found += [number + step for number in constants if type(number) is int for step in (1, -1)]
        found += [it[0] for text in constants if (it := re.search(r"(?<=[<>= ])v?\d+\.\d+\.\d+", str(text)))]
        for value in list(dict.fromkeys(it for it in found if isinstance(it, str | int | float)))[:12]:
            is_format = isinstance(value, str) and re.search(r"[%<>]|^$", value)
            fits = now in (None, "") or kind_of(value) is kind_of(now)
            if value != now and fits and not is_format and (not listed or value in listed):
                yield value

    def _reads_at(self, path: Path) -> list[Read]:
        if path not in self._reads:
            if len(path) > 1:
                self._reads[path] = [read for read in self._reads_at(path[:-1]) if read.path[: len(path)] == path]
            else:
                near = self._model.reads_near(path)
                self._reads[path] = [it for it in near if it.path[: len(path)] == path and not is_astray(it.path)]
        return self._reads[path]

    def _has_fields(self, path: Path) -> bool:
        return any(set(read.path[len(path) :]) - {ANY} for read in self._reads_at(path))

    def _kind(self, path: Path, now: Any, reads: list[Read]) -> type:
        steps = {read.path[len(path)] for read in reads if len(read.path) > len(path)}
        own = [read for read in reads if read.path == path]
        functions = {read.function for read in own if read.use == "whole"}
        declared = kind_of(now) or self.hints.kind(path)
        if any(isinstance(step, str) and step != ANY for step in steps):
            return dict
        if ranges := [read for read in own if read.use == "range"]:
            has_keys = any(re.search(r"range\s+\$(?!i\b|index|idx|_)\w+\s*,", _text(it)) for it in ranges)
            return declared if declared in (dict, list) else dict if has_keys else list
        if declared:
            return declared
        if steps or (functions & {"join", "has"} and path[-1:] != (ANY,)):
            return list
        name = last_key(path[:-1]).removesuffix("s") if path[-1:] == (ANY,) else last_key(path)
        usual = kind_of(next(self.hints.examples(path), None)) or kind_of(sample_for(name, None)) or str
        # A text may end up in a mapping that is printed as a whole.
        if functions.intersection(_TAKE_COLLECTIONS) and not functions.intersection(_TAKE_ONLY_TEXT):
            return usual if usual in (dict, list) else list if name.endswith("s") else dict
        if not functions:
            return bool if own and not names_a_thing(path) else usual
        if functions & {"int", "int64", "float64"}:
            return int
        return str if usual in (dict, list) or (usual is int and functions.intersection(_TAKE_TEXT)) else usual

    def _is_taken_apart(self, item: Path) -> bool:
        """Whether the templates say more about an item than that it is YAML."""
        reads = self._reads_at(item)
        is_yaml = all(read.path == item and read.function in _TAKE_COLLECTIONS for read in reads if read.use == "whole")
        return (
            any(len(read.path) > len(item) for read in reads)
            or not is_yaml
            or bool(self.hints.schema(item).get("enum"))
        )

    def _is_used_unasked(self, path: Path) -> bool:
        """Whether a template uses a field without asking first if it is there."""
        if path[-1] in list_at(self.hints.schema(path[:-1]), "required"):
            return True
        reads = self._reads_at(path)
        optional = {read.start for read in reads if read.function == "default"}
        for read in () if optional else reads:
            is_used = read.use in ("whole", "range") or len(read.path) > len(path)
            if is_used and not any(path in self._tested_by(it.term) for it in read.conditions if it.keyword != "range"):
                return True
        return False


def _tested_by(condition: Term) -> set[Path]:
    return {canonical(it.path) for it in parts(condition) if isinstance(it, Value)}


def _text(read: Read) -> str:
    return read.run.tree.text[read.start : read.end]


def _is_pasted(read: Read) -> bool:
    """Whether a text is printed as whole lines, as in `{{ tpl . $ | nindent 8 }}`."""
    rest = read.run.tree.text[read.start : read.end + 60].partition("}}")[0]
    return read.use == "whole" and read.function in ("tpl", "indent", "nindent") and "indent" in rest


def _added_to(now: Any, made: Any) -> Any:
    if isinstance(now, dict) and isinstance(made, dict):
        return made | now
    return [*now, *made[:1]] if now and isinstance(now, list) and isinstance(made, list) else made
