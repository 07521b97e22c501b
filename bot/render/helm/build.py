"""One chart rendered with one set of values, and the further renders that explain it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from bot.render.confine import Outcome
from bot.render.helm.chart import Chart, Source, is_plain, is_template
from bot.render.helm.key_sites import Marks
from bot.render.helm.openshift import on_openshift
from bot.render.helm.program import LARGE_FILE, Helm, TextOf, split_output
from bot.render.helm.values import Values
from bot.render.helm.walking import nested
from bot.render.helm.wording import Wording
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.document import Document, Parsed, parse
from rules.lib.yaml.fields import FieldPath, string_at

PROBE = "manifestReviewProbe"
_MOST_PROBES = 8


class Output(NamedTuple):
    """A document that a template printed."""

    source: Source
    source_name: str
    document: Document
    ordinal: int  # Among the documents of its kind from that template.


class Build:
    """It is cached for a whole review, so each render happens at most once."""

    def __init__(self, helm: Helm, outcome: Outcome, parses: dict[str, Parsed], lender: "Build | None" = None) -> None:
        """`parses` is shared between builds, most of whose output is the same. `lender` has what `helm` spares."""
        self.helm = helm
        self.outcome = outcome
        self._parses = parses
        self._marked: dict[str | None, dict[str, list[Any]]] = {}
        self._probed: dict[tuple[object, ...], dict[str, list[Any]]] = {}
        self._values: dict[tuple[str, ...], Values] = {}
        self.plain: dict[str, Source] = {}  # The templates without actions that are installed.
        self.outputs: list[Output] = []
        self.unread: list[tuple[Source, str]] = []
        lent = [*((lender, output) for output in lender.outputs), *lender.borrowed] if lender else []
        self.borrowed: list[tuple[Build, Output]] = [it for it in lent if it[1].source.file in helm.spared]
        if outcome.succeeded:
            self._read_output()

    @cached_property
    def marks(self) -> Marks:
        return Marks(self.helm.chart)

    @cached_property
    def wording(self) -> Wording:
        return Wording(self.helm.chart)

    @cached_property
    def on_openshift(self) -> "Build | None":
        """None for a chart that is the same there, or does not render there."""
        helm = on_openshift(self.helm)
        build = helm and self.again(helm._replace(spared=large_templates(helm.chart)))
        return build if build and build.outcome.succeeded else None

    def values(self, source: Source) -> Values:
        if source.aliases not in self._values:
            self._values[source.aliases] = Values(source, self.helm.setup)
        return self._values[source.aliases]

    def marked(self, output: Output) -> Any:
        """The same document with marks in its keys, or None if the chart does not bear them."""
        large = _if_large(output)
        if large not in self._marked:
            self._marked[large] = {}
            for with_helpers in True, False:
                outcome = self.helm.run(_sparing(output, self.marking(with_helpers)))
                self._marked[large] = self._documents(outcome)
                if outcome.succeeded:
                    break
        return self._twin(output, self._marked[large])

    def marking(self, with_helpers: bool) -> TextOf:
        return lambda chart, name: self.marks.marked(chart, name, with_helpers)

    def probed(self, output: Output, paths: Sequence[FieldPath]) -> Any:
        """The same document with the key PROBE + its index put into the values' mapping at each path."""
        key = _if_large(output), output.source.aliases, *paths
        if key not in self._probed and len(self._probed) < _MOST_PROBES:
            probes = ((*output.source.aliases, *path, f"{PROBE}{index}") for index, path in enumerate(paths))
            overrides = nested({probe: {"reached": True} for probe in probes})
            unmarked = _sparing(output, lambda chart, name: chart.files[name].text)
            self._probed[key] = self._documents(self.helm.run(unmarked, overrides))
        return self._twin(output, self._probed.get(key, {}))

    def again(self, helm: Helm, run: Callable[[Helm], Outcome] = Helm.run) -> "Build":
        return Build(helm, run(helm), self._parses, self)

    def _read_output(self) -> None:
        seen: Counter[tuple[str, str]] = Counter()
        for name, text in split_output(self.outcome.stdout):
            source = self.helm.chart.find(name)
            if source is None:
                continue
            if is_plain(source.name, source.file):
                self.plain[name] = source
                continue
            parsed = self._parse(text)
            if parsed.problem:
                self.unread.append((source, parsed.problem.message))
            for document in parsed.documents:
                kind = name, string_at(document.data, "kind")
                self.outputs.append(Output(source, name, document, seen[kind]))
                seen[kind] += 1

    def _parse(self, text: str) -> Parsed:
        if text not in self._parses:
            self._parses[text] = parse(text)
        return self._parses[text]

    def _documents(self, outcome: Outcome) -> dict[str, list[Any]]:
        """By template and kind, and also by template, kind and name."""
        documents = defaultdict(list)
        for name, text in split_output(outcome.stdout):
            for document in self._parse(text).documents:
                kind, title = (self._text_at(document.data, field) for field in (("kind",), ("metadata", "name")))
                documents[f"{name}\n{kind}"].append(document.data)
                documents[f"{name}\n{kind}\n{title}"].append(document.data)
        return documents

    def _text_at(self, data: Any, field: FieldPath) -> str:
        steps = self.marks.follow(data, field)
        return str(steps[-1].value) if len(steps) == len(field) else ""

    def _twin(self, output: Output, documents: dict[str, list[Any]]) -> Any:
        """Helm orders its output by kind and hook, which marks hide from it: names pair best."""
        data = output.document.data
        kind = f"{output.source_name}\n{string_at(data, 'kind')}"
        namesakes = documents.get(f"{kind}\n{string_at(data, 'metadata', 'name')}", [])
        if len(namesakes) == 1:
            return namesakes[0]
        return next(iter(documents.get(kind, [])[output.ordinal :]), None)


def large_templates(outermost: Chart) -> frozenset[SourceFile]:
    """Those that take long to render, and that no other template needs."""
    return frozenset(
        file
        for _, chart in outermost.walk()
        for name, file in chart.files.items()
        if is_template(name) and len(file.text) > LARGE_FILE and not is_plain(name, file)
        if not chart.template(name).definitions
    )


def _if_large(output: Output) -> str | None:
    return output.source_name if len(output.source.file.text) > LARGE_FILE else None


def _sparing(output: Output, text_of: TextOf) -> TextOf:
    """Leaves out the large templates that are not asked about."""

    def spared(chart: Chart, name: str) -> str:
        file = chart.files[name]
        is_large = name.startswith("templates/") and len(file.text) > LARGE_FILE
        if is_large and file is not output.source.file and not chart.template(name).definitions:
            return ""
        return text_of(chart, name)

    return spared
