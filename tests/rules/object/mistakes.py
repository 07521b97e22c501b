"""Everyday mistakes, made at random in a manifest."""

import copy
import re
from pathlib import Path

import yaml

from rules.lib.apiserver.builtin.catalogue import kind_of, newest_run
from rules.lib.apiserver.builtin.decoding import Decoded
from rules.lib.apiserver.builtin.schema import is_struct, struct
from rules.lib.yaml.fields import dig

WORDS = ["", "Web_App", "my app", "-a", "a-", "a.b", "a/b", "a:b", "../a", "/a", "a" * 64, "x1" * 130, "other", "Never"]
WORDS += ["2GB", "512mb", "1.5", "10%", "200%", "*", "8080", "10.0.0.300", "None"]
NUMBERS = [-1, 0, 1, 7, 101, 777, 70000, 3_000_000_000]


class Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


# kubectl reads these as booleans, and PyYAML would not quote them.
Dumper.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"[yYnN]$"), list("yYnN"))


def text_of(data):
    return yaml.dump(data, Dumper=Dumper, sort_keys=False, width=10_000)


def objects_in(file):
    return list(yaml.load_all(file.read_text(), yaml.CSafeLoader))


def valid_objects():
    files = sorted((Path(__file__).parent / "objects").glob("*.yaml"))
    return [data for file in files for data in objects_in(file)]


def places(value, above=()):
    """Each value's holder and its key there, with the mappings above that holder."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key, above
        if isinstance(value[key], dict | list):
            yield from places(value[key], (*above, value) if isinstance(value, dict) else above)


def _pick(rng, data, test):
    fitting = [place for place in places(data) if test(*place)]
    return rng.choice(fitting) if fitting else (None, None, None)


def _slip(rng, word):
    at = rng.randrange(len(word))
    swapped = word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
    slips = [word[:at] + word[at + 1 :], word[:at] + word[at] + word[at:], swapped, word + "s"]
    return rng.choice([*slips, word.lower(), word[0].swapcase() + word[1:]])


def misspelt_key(rng, data):
    holder, key, _ = _pick(rng, data, lambda holder, key, _: isinstance(key, str) and key)
    items = [(_slip(rng, each) if each == key else each, value) for each, value in holder.items()]
    holder.clear()
    holder.update(items)


def wrong_level(rng, data):
    holder, key, above = _pick(rng, data, lambda holder, key, above: isinstance(key, str))
    homes = [*above[-1:], *(value for other, value in holder.items() if other != key and isinstance(value, dict))]
    if homes := [home for home in homes if key not in home]:
        rng.choice(homes)[key] = holder.pop(key)


def wrong_type(rng, data):
    holder, key, _ = _pick(rng, data, lambda *_: True)
    value = holder[key]
    if isinstance(value, list):
        holder[key] = value[0] if value else {}
    elif isinstance(value, dict):
        holder[key] = rng.choice([[value], "text"])
    elif isinstance(value, str):
        holder[key] = int(value) if value.isdigit() else rng.choice([5, True, 1.5, [value]])
    else:
        holder[key] = str(value).lower()


def bad_value(rng, data):
    holder, key, _ = _pick(rng, data, lambda holder, key, _: type(holder[key]) in (str, int))
    value = holder[key]
    if isinstance(value, int):
        holder[key] = rng.choice([*NUMBERS, value * 100])
    else:
        holder[key] = rng.choice([_slip(rng, value or "a"), value.swapcase(), *rng.sample(WORDS, 3)])


def deleted_line(rng, data):
    lines = text_of(data).splitlines(keepends=True)
    del lines[rng.randrange(len(lines))]
    return "".join(lines)


def duplicate(rng, data):
    holder, key, _ = _pick(rng, data, lambda holder, *_: isinstance(holder, list))
    if holder:
        holder.insert(key, copy.deepcopy(holder[key]))


MISTAKES = [misspelt_key, wrong_level, wrong_type, bad_value, deleted_line, duplicate]


def with_mistake(rng, objects):
    """The name of a mistake, the object that it was made in, and the text that results."""
    while True:
        mistake, original = rng.choice(MISTAKES), rng.choice(objects)
        data = copy.deepcopy(original)
        text = mistake(rng, data) or text_of(data)
        if text != text_of(original):
            return mistake.__name__, original, text


def _made_up(rng, type_name, choices=(), depth=0):
    if type_name[0] in "[{":
        item = _made_up(rng, type_name[2:], choices, depth + 1)
        return [item] * rng.choice([0, 1, 1, 2]) if type_name[0] == "[" else {rng.choice(["a", "cpu", "A b"]): item}
    if is_struct(type_name):
        schema = struct(type_name)
        keys = [
            key for key in schema.fields if schema.has(key, newest_run()[1]) and key not in ("apiVersion", "status")
        ]
        wanted = [
            key for key in keys if rng.random() < (0.85 if key in schema.required else 0.5 / len(keys) / (depth + 1))
        ]
        return {key: _made_up(rng, schema.fields[key], schema.enums.get(key, ()), depth + 1) for key in wanted}
    texts = [*choices, *choices, "a", "a", "a", "", "/a", "A b"]
    pools = {
        "string": texts,
        "bool": [True, False],
        "quantity": [0, "1Gi", "-1", "100m"],
        "int-or-string": [0, 80, "a", "5%"],
    }
    return rng.choice(pools.get(type_name, [0, 1, 1, 1000, -1] if type_name.startswith("int") else [None]))


def with_any_field(rng, objects):
    """Sets some field of the schema to a value of its type, to reach the checks that no sample does."""
    data = copy.deepcopy(original := rng.choice(objects))
    structs = Decoded(data, kind_of(data["apiVersion"], data["kind"]).struct, newest_run()[1], lambda _: False).structs
    spots = [
        (at, name, key) for at, (name, _) in structs.items() for key in struct(name).fields if "metadata" not in at
    ]
    at, name, key = rng.choice([spot for spot in spots if spot[0] or spot[2] not in ("apiVersion", "kind", "status")])
    dig(data, *at)[key] = _made_up(rng, struct(name).fields[key], struct(name).enums.get(key, ()))
    return "any_field", original, text_of(data)
