"""Stands in for the helpers of a dependency that is missing. No finding rests on its names, ports and labels."""

import re
from collections.abc import Collection

from bot.render.helm.chart import Chart, Dependency
from bot.render.helm.common_library import brings_common, common_helpers, definitions

UNSEEN_LABELS = "labels-of-a-missing-dependency"  # The one label that all its helpers for labels print.
_DEFINITION = re.compile(r'define\s+"([^"\n]+)"')
_FULL_NAME = (
    '{{ define "common.names.fullname" }}'
    "{{ $name := (.Values).nameOverride | default .Chart.Name }}"
    "{{ $usual := contains $name .Release.Name | ternary .Release.Name (print .Release.Name `-` $name) }}"
    "{{ (.Values).fullnameOverride | default $usual | trunc 63 | trimSuffix `-` }}{{ end }}"
)


def helpers_of(missing: Dependency, outermost: Chart) -> str:
    known: dict[Dependency, str] = outermost.memo.setdefault("missing helpers", {})
    if missing not in known:
        files = (item for _, chart in outermost.walk() for item in chart.files.items())
        known[missing] = _helpers(missing, [file.text for name, file in files if name.startswith("templates/")])
    return known[missing]


def _helpers(missing: Dependency, templates: Collection[str]) -> str:
    defined = {name for text in templates for name in _DEFINITION.findall(text)}
    # Many dependencies bring a library with this helper. It also names the parent's own objects, so it has to be right.
    if "common.names.fullname" in defined:
        library = ""
    else:
        library = common_helpers(templates) if brings_common(missing) else _FULL_NAME
    defined.update(_DEFINITION.findall(library))
    bodies = _usual(missing.name, [text for text in templates if f'"{missing.name}.' in text])
    return library + definitions({name: body for name, body in bodies.items() if name not in defined})


def _usual(dependency: str, templates: Collection[str]) -> dict[str, str]:
    bodies = {
        f"{dependency}.{it}": "{{ .Chart.Name }}" for it in ("name", "fullname", "namespace", "serviceAccountName")
    }
    for name in (it for text in templates for it in re.findall(rf'"{re.escape(dependency)}\.([\w.-]{{1,80}})"', text)):
        # The names of its parts, such as `postgresql.v1.primary.fullname`, have to differ.
        word = re.sub(r"[._]", "-", name.removesuffix(".fullname")).lower()
        if name.endswith((".fullname", "secretName")):
            bodies.setdefault(f"{dependency}.{name}", "{{ .Chart.Name }}-" + word)
        elif re.search(r"(\bport|Port)$", name):
            bodies.setdefault(f"{dependency}.{name}", "8123")
        elif word.endswith(("labels", "selector")):
            bodies.setdefault(f"{dependency}.{name}", f"{UNSEEN_LABELS}: unseen")
        elif word.endswith("ingress-apiversion"):
            bodies.setdefault(f"{dependency}.{name}", "networking.k8s.io/v1")
        elif word.endswith(("chart", "name", "user", "database", "key", "host")):
            bodies.setdefault(f"{dependency}.{name}", word)
        elif all(_is_only_data(name, text) for text in templates if f'"{dependency}.{name}"' in text):
            bodies.setdefault(f"{dependency}.{name}", "")
    return bodies


def _is_only_data(helper: str, template: str) -> bool:
    """Whether it prints whole lines under `data` in a file of Secrets and ConfigMaps, where no rule reads them."""
    kinds = set(re.findall(r"(?m)^kind: *(.*?)\s*$", template))
    header, *rest = re.split(r"(?m)^(?:data|stringData):", template, maxsplit=1)
    uses = [line for line in "".join(rest).splitlines() if f'.{helper}"' in line]
    is_printed = all(re.match(r"\s*\{\{-?[\s(]*(include|template) ", line) for line in uses)
    return bool(kinds) and kinds <= {"Secret", "ConfigMap"} and f'.{helper}"' not in header and is_printed
