"""Runs `helm template` on a chart, and splits what it prints."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from bot.errors import MachineTrouble
from bot.render.confine import Outcome, run_confined
from bot.render.helm.chart import Chart, data_of, is_plain
from bot.render.helm.missing_helpers import helpers_of
from bot.render.helm.setups import VENDOR_SUFFIX, Setup
from bot.render.helm.stand_ins import HELPERS, HELPERS_NAME, with_stand_ins
from bot.render.helm.walking import nested
from rules.lib.kube.placeholders import is_literal_name
from rules.lib.kube.source import SourceFile
from rules.lib.kube.versions import KubeVersion
from rules.lib.yaml.document import Map
from rules.lib.yaml.fields import FieldPath, mapping_at

LARGE_FILE = 50_000  # Characters. Such a template is nearly always a CRD, which no other template includes.
_VERSION_TO_COME = r"""(?m)^version:[ \t]*["']?(\[\[|\{\{|\$[{(])"""
_ENVIRONMENT = {
    "KUBECONFIG": "/dev/null",
    "HELM_NO_PLUGINS": "1",
    "GOMAXPROCS": "2",
    "GOGC": "400",
    "GOMEMLIMIT": "350MiB",
}
_SOURCE_LINE = re.compile(r"---(?<![^\n]---)\n# Source: (.*)\n")  # With `^` first, the search is many times slower.

# The text to render in place of a file of a chart, given by its name there.
TextOf = Callable[[Chart, str], str]


class Helm(NamedTuple):
    """All that a render depends on."""

    program: str
    chart: Chart
    setup: Setup
    kubernetes: KubeVersion
    api_versions: Sequence[str]
    switched_on: Sequence[FieldPath] = ()
    spared: frozenset[SourceFile] = frozenset()  # Templates that are left out, since another render stands for them.

    @property
    def kube_version(self) -> str:
        return "{}.{}.0".format(*self.kubernetes) + VENDOR_SUFFIX * self.setup.has("vendor")

    @property
    def served(self) -> list[str]:
        return [*self.api_versions, *self.setup.invented_apis]

    def run(
        self,
        text_of: TextOf | None = None,
        overrides: Any = None,
        debug: bool = False,
        more: Mapping[str, str] | None = None,
    ) -> Outcome:
        """`more` are further files of the chart."""
        files = {f"chart/{name}": text for name, text in {HELPERS_NAME: HELPERS, **(more or {})}.items()}
        for place, chart in self.chart.walk("chart/"):
            is_overridden = place.removeprefix("chart/") in self.chart.overridden_libraries
            for name, file in chart.files.items():
                if is_overridden and name.startswith("templates/"):
                    continue
                if (text := self._copy_of(chart, name, text_of(chart, name) if text_of else file.text)) is not None:
                    files[place + name] = text
            for index, dependency in enumerate(chart.missing):
                empty_chart = {"apiVersion": "v2", "name": dependency.name, "version": "0.0.0"}
                files[f"{place}charts/missing-{index}/Chart.yaml"] = json.dumps(empty_chart)
                helpers = self._with_stand_ins(helpers_of(dependency, self.chart))
                files[f"{place}charts/missing-{index}/{HELPERS_NAME}"] = helpers
        arguments = ["template", f"--namespace={self.setup.namespace}"]
        arguments += [f"--kube-version={self.kube_version}", *["--is-upgrade"] * self.setup.has("upgrade")]
        arguments += (f"--api-versions={version}" for version in self.served)
        for name, text in (
            *((f"given-{index}", each.text) for index, each in enumerate(self.setup.given)),
            ("invented", json.dumps(self.setup.further, default=str) if self.setup.further else None),
            ("switches", json.dumps(nested(dict.fromkeys(self.switched_on, True))) if self.switched_on else None),
            ("probe", json.dumps(overrides) if overrides else None),
        ):
            if text:
                files[f"{name}.yaml"] = with_stand_ins(text, len(self.served))
                arguments.append(f"--values={name}.yaml")
        encoded = {path: text.encode(errors="replace") for path, text in files.items()}
        arguments += [*["--debug"] * debug, "--", self.setup.release, "./chart"]
        outcome = run_confined(self.program, arguments, encoded, environment=_ENVIRONMENT)
        # Helm catches SIGTERM, and then exits as it does on an error in the chart.
        if not outcome.succeeded and outcome.stderr.rstrip().endswith("context canceled"):
            raise MachineTrouble("helm was told to stop from outside")
        return outcome

    def _copy_of(self, chart: Chart, name: str, text: str) -> str | None:
        file = chart.files[name]
        if file in self.spared:
            return "" if len(file.text) > LARGE_FILE else None  # Only a large one may still be included by its name.
        if name == "Chart.yaml":
            is_final = file.path.endswith(name) and not re.search(_VERSION_TO_COME, text)
            return _without_version_constraint(file) if is_final else _filled_in(chart)
        if name.startswith("crds/") and chart.file_openers <= self.spared:
            return None
        if name.startswith("templates/") and is_plain(name, file) and (len(text) > LARGE_FILE or file.parsed.problem):
            return "# Read as it is written. Helm only has to say whether it is installed."
        return self._with_stand_ins(text)

    def _with_stand_ins(self, text: str) -> str:
        return with_stand_ins(text, len(self.served), VENDOR_SUFFIX * self.setup.has("vendor"))


def _filled_in(chart: Chart) -> str:
    """A Chart.yaml for a chart whose own is made at release, from a file with placeholders."""
    data = mapping_at(data_of(chart.files["Chart.yaml"]))
    kept = {key: data[key] for key in ("type", "dependencies") if key in data}
    name = chart.name if is_literal_name(chart.name) else "chart"
    return json.dumps({"apiVersion": "v2", "name": name, "version": "0.1.0", "appVersion": "0.1.0", **kept})


def _without_version_constraint(metadata: SourceFile) -> str:
    """A chart that does not support the target is reviewed all the same. Helm passes over an unknown key."""
    data = data_of(metadata)
    if not isinstance(data, Map) or "kubeVersion" not in data:
        return metadata.text
    start = data.spans["kubeVersion"][0]
    return metadata.text[:start] + metadata.text[start:].replace("kubeVersion", "unusedKey", 1)


class Printed(NamedTuple):
    """One document of helm's output."""

    source: str  # Helm's name for its template.
    text: str


def split_output(output: str) -> list[Printed]:
    pieces = _SOURCE_LINE.split(output)
    return [Printed(source, text) for source, text in zip(pieces[1::2], pieces[2::2], strict=True)]
