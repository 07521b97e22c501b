"""Breaks real CRDs at random places, and counts how often the break is shown with a witness.

python benchmarks/crd_witnesses.py FOLDER... [--trials N] [--seed N]
"""

import argparse
import random
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rules.crd.compare.comparison import breaks_between
from rules.lib.apiserver.definition import definition_of, definitions
from rules.lib.kube.resource import Resource
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.edits import Add, Remove, Set, apply_edits


def nodes(schema, field):
    yield schema, field
    for name, child in schema.get("properties", {}).items():
        yield from nodes(child, (*field, "properties", name))
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            yield from nodes(schema[keyword], (*field, keyword))


def mutations(schema, field):
    """Each with its name. Nearly all of them break something; an old rule may already demand the same."""
    kind = schema.get("type")
    is_free_string = kind == "string" and not {"enum", "format"} & schema.keys()
    optional = [
        name
        for name, child in schema.get("properties", {}).items()
        if name not in schema.get("required", []) and "default" not in child
    ]
    if field[-2] == "properties":
        yield "field removed", Remove(field)
    if kind in ("string", "integer", "boolean"):
        yield "type changed", Set(field, {"type": "array", "items": {"type": kind}})
    if optional:
        yield "required added", Add((*field, "required"), optional[-1])
    if len(schema.get("enum", [])) > 1 and schema["enum"][-1] != schema.get("default"):
        yield "enum value removed", Remove((*field, "enum", len(schema["enum"]) - 1))
    if is_free_string:
        yield "maxLength lowered", Set((*field, "maxLength"), schema.get("maxLength", 64) - 1)
    if is_free_string and "pattern" in schema:
        yield "pattern narrowed", Add((*field, "allOf"), {"pattern": "^[^1]*$"})
    if kind == "integer" and "enum" not in schema:
        yield "maximum lowered", Set((*field, "maximum"), schema.get("maximum", 100_000) - 1)
    if kind == "array":
        yield "maxItems lowered", Set((*field, "maxItems"), schema.get("maxItems", 9) - 1)
    if (
        kind == "array"
        and schema.get("x-kubernetes-list-type", "atomic") == "atomic"
        and schema["items"].get("type") == "string"
    ):
        yield "list made a set", Set((*field, "x-kubernetes-list-type"), "set")
    if len(optional) > 1:
        yield "oneOf added", Set((*field, "oneOf"), [{"required": [name]} for name in optional[:2]])
    for index in range(len(schema.get("x-kubernetes-validations", []))):
        yield "CEL rule added", Remove((*field, "x-kubernetes-validations", index))


def outcome(old, new):
    found = [each.finding for each in breaks_between(old, new, lambda definition: definition.has_webhook)]
    if any(finding.witness or finding.error for finding in found):
        return "shown"
    if not found:
        return "harmless"
    return "undecided" if all(finding.severity == "warning" for finding in found) else "not shown"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=100, help="for each kind of change and each folder")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, counts, seconds = random.Random(options.seed), defaultdict(Counter), []
    for folder in options.folders:
        candidates = defaultdict(list)
        for path in sorted(folder.glob("*.yaml")):
            for crd in definitions(SourceFile(path.name, path.read_text()).resources):
                for part in {"spec", "status"} & crd.storage.schema["properties"].keys():
                    top = crd.storage.schema["properties"][part], (*crd.storage.schema_field, "properties", part)
                    for name, edit in (mutation for node in nodes(*top) for mutation in mutations(*node)):
                        candidates[name].append((crd, edit))
        for name, found in sorted(candidates.items()):
            found.sort(key=lambda each: (each[0].name, str(each[1].field)))
            for crd, edit in rng.sample(found, min(options.trials, len(found))):
                edited = definition_of(Resource(apply_edits(crd.resource.data, [edit]), "crd.yaml", None))
                started = time.process_time()
                # A real rule is added by starting from the CRD without it.
                result = outcome(edited, crd) if name == "CEL rule added" else outcome(crd, edited)
                seconds.append(time.process_time() - started)
                counts[name][result] += 1
                if result != "shown":
                    print(result, name, crd.kind, *(step for step in edit.field[5:] if step != "properties"))
    for name, results in [*counts.items(), ("all", sum(counts.values(), Counter()))]:
        print(f"{name:20}", dict(results))
    seconds.sort()
    print(f"CPU for one change: median {seconds[len(seconds) // 2] * 1000:.0f} ms, most {seconds[-1] * 1000:.0f} ms")


if __name__ == "__main__":
    main()
