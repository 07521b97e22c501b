"""Random documents in the ways that people write them, and random edits to them."""

import json

import yaml

from rules.lib.yaml.edits import Add, Remove, Set

KEYS = ["name", "image", "spec", "args", "a/b.c", "with space", "né", "zone", "port", "x-y", "on", "1"]
SCALARS = [
    *("web", "a: b", "# no", "", " lead", "true", "1.5", "0644", "null", "日本語", "it's", 'say "hi"', "a,b", "[x]"),
    *("two\nlines", "ends\nwith newline\n", "-dash", "{{ x }}", "tab\there", "*star", "long words " * 12 + "end"),
    *(0, 7, -3, 2.5, True, False, None),
]


def random_value(random, depth):
    kind = random.random()
    if depth == 0 or kind < 0.35:
        return random.choice(SCALARS)
    if kind < 0.6:
        return [random_value(random, depth - 1) for _ in range(random.randrange(4))]
    return {key: random_value(random, depth - 1) for key in random.sample(KEYS, random.randrange(5))}


def random_document(random):
    return {"kind": "Thing", **{key: random_value(random, 3) for key in random.sample(KEYS, 3)}}


class _IndentedLists(yaml.SafeDumper):
    def increase_indent(self, flow=False, indentless=False):
        return super().increase_indent(flow, False)


def _literal_blocks(dumper, text):
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_IndentedLists.add_representer(str, _literal_blocks)


def written(random, data):
    """The text, and whether it is JSON."""
    is_json = random.random() < 0.25
    if is_json:
        text = json.dumps(data, indent=random.choice([None, 2, 4]), ensure_ascii=random.random() < 0.5) + "\n"
    else:
        text = yaml.dump(
            data,
            Dumper=random.choice([yaml.SafeDumper, _IndentedLists]),
            default_flow_style=random.choice([False, False, False, None, True]),
            indent=random.choice([2, 4]),
            width=random.choice([60, 1000]),
            sort_keys=random.random() < 0.5,
            explicit_start=random.random() < 0.3,
            allow_unicode=True,
        )
        text = _commented(random, text, data)
    if random.random() < 0.2 and "|" not in text:
        text = text.removesuffix("\n")
    if random.random() < 0.3:
        text = text.replace("\n", "\r\n")
    return "\ufeff" * (random.random() < 0.1) + text, is_json


def _commented(random, text, data):
    for number in range(3):
        lines = text.split("\n")
        index = random.randrange(len(lines) - 1)
        lines[index] = random.choice([f"{lines[index]}  # note {number}, - x", f"# note {number}\n{lines[index]}"])
        try:
            if yaml.safe_load("\n".join(lines)) == data:
                text = "\n".join(lines)
        except yaml.YAMLError:
            continue
    return text


def fields_of(value, field=()):
    yield field, value
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield from fields_of(child, (*field, step))


def random_edits(random, data):
    """One to three edits, none of which lies inside another."""
    edits = []
    for _ in range(random.choice([1, 1, 2, 3])):
        field, value = random.choice([it for it in fields_of(data) if it[0] != ("kind",)])
        choices = [Set(field, random_value(random, 2)), Remove(field)] if field else []
        if isinstance(value, dict):
            choices += [Set((*field, "new"), random_value(random, 2)), Set((*field, "deep", "er"), True)]
        if isinstance(value, list):
            choices.append(Add(field, random_value(random, 2)))
        edit = random.choice(choices)
        if not any(_nested(edit.field, other.field) for other in edits):
            edits.append(edit)
    return edits


def _nested(one, other):
    return one[: len(other)] == other or other[: len(one)] == one
