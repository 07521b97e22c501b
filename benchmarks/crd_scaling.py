"""The CPU time of reviewing a changed CRD, and of one that is ten times as large along one axis.

python benchmarks/crd_scaling.py [AXIS...] [--factor N]
"""

import argparse
import sys
import time
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from bot.config import parse_config
from bot.review import pipeline
from bot.trees.memory import MemoryTree

STRING = {"type": "string"}
RULES = "x-kubernetes-validations"


def crd(spec, versions=1):
    schema = {"type": "object", "properties": {"spec": {"type": "object", **spec}}}
    entries = [
        {"name": f"v{number + 1}", "served": True, "storage": not number, "schema": {"openAPIV3Schema": schema}}
        for number in range(versions)
    ]
    names = {"kind": "Queue", "plural": "queues"}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "queues.example.com"},
        "spec": {"group": "example.com", "names": names, "scope": "Namespaced", "versions": entries},
    }


def fields(count, schema=STRING, **more):
    return {"properties": {f"f{number}": schema for number in range(count)} | more}


def enum(count):
    return fields(1, {**STRING, "enum": [f"value{number}" for number in range(count)]})


def rules(count, text):
    spec = fields(count, {"type": "integer"})
    return spec | {RULES: [{"rule": text.format(f"self.f{number}")} for number in range(count)]}


GUARDED = "!has({0}) || {0} > 0"
# Each with its smaller size, and the old and the new CRD for a size.
AXES = {
    "versions": (30, lambda n: (crd(fields(11), n), crd(fields(10), n))),
    "fields": (1000, lambda n: (crd(fields(n + 1)), crd(fields(n)))),
    "required-fields": (
        200,
        lambda n: [crd(fields(n + more) | {"required": list(fields(n)["properties"])}) for more in (1, 0)],
    ),
    "enum-values": (1000, lambda n: (crd(enum(n + 1)), crd(enum(n)))),
    "lost-enum-values": (300, lambda n: (crd(enum(2 * n)), crd(enum(n)))),
    "kept-rules": (
        100,
        lambda n: (crd(rules(n, GUARDED) | fields(n + 1, {"type": "integer"})), crd(rules(n, GUARDED))),
    ),
    "new-rules": (50, lambda n: (crd(fields(n, {"type": "integer"})), crd(rules(n, GUARDED)))),
    "changed-rules": (50, lambda n: (crd(rules(n, GUARDED)), crd(rules(n, "!has({0}) || {0} > 1")))),
    "removed-fields": (200, lambda n: (crd(fields(n + 1)), crd(fields(1)))),
    "new-limits": (200, lambda n: (crd(fields(n)), crd(fields(n, {**STRING, "minLength": 1})))),
    "new-required": (100, lambda n: (crd(fields(n)), crd(fields(n) | {"required": list(fields(n)["properties"])}))),
    "new-defaults": (100, lambda n: (crd(fields(n)), crd(fields(n, {**STRING, "default": "a"})))),
}


class WithoutAnchors(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def measure(old, new):
    trees = [MemoryTree({"crd.yaml": yaml.dump(side, Dumper=WithoutAnchors).encode()}) for side in (old, new)]
    started = time.process_time()
    report = pipeline.review(*trees, parse_config(b""))
    return time.process_time() - started, len(report.findings)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", metavar="AXIS", help=", ".join(AXES))
    parser.add_argument("--factor", type=int, default=10)
    options = parser.parse_args()
    measure(*AXES["new-rules"][1](1))  # Imports are no part of it.
    for axis in options.axes or AXES:
        size, sides = AXES[axis]
        (small, few), (large, many) = (measure(*sides(count)) for count in (size, size * options.factor))
        print(
            f"{axis:17} {size:5}: {small:5.2f} s, {few:4} findings;  {size * options.factor:6}: {large:6.2f} s, "
            f"{many:4} findings;  {large / small:5.1f} times",
            flush=True,
        )


if __name__ == "__main__":
    main()
