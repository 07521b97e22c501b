"""Measures which branches a render takes. A probe prints nothing: it leaves a key in `.Release`, which all share."""

import re
from collections import defaultdict
from collections.abc import Sequence

from bot.render.confine import Outcome
from bot.render.helm.chart import Chart
from bot.render.helm.invention.places import Place
from bot.render.helm.program import Helm

# Helm renders this name last. A helper finds `.Release` if it is given the dot, alone or in a `dict` or `list`.
_REPORT_NAME = "templates/!manifest-review.yaml"
_REPORT = """\
{{- define "manifest-review.probe" }}{{ $key := index . 1 }}{{ $dot := index . 0 }}{{ $near := list $dot }}
{{- if kindIs "map" $dot }}{{ if not (index $dot "Release") }}
{{- range $dot }}{{ $near = append $near . }}{{ end }}{{ end }}
{{- else if kindIs "slice" $dot }}{{ $near = $dot }}{{ end }}
{{- range $near }}{{ if kindIs "map" . }}{{ with index . "Release" }}
{{- if typeIs "map[string]interface {}" . }}{{ $_ := set . $key true }}{{ end }}{{ end }}{{ end }}{{ end }}
{{- end }}
# {{ range $key, $_ := .Release }}{{ if hasPrefix "manifestReviewReached" $key }}{{ $key }} {{ end }}{{ end }}
"""


class Probes:
    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self._by_file = defaultdict(list)
        for number, place in enumerate(places):
            if place.branch:
                self._by_file[place.file].append((place.branch.head, number))

    def run(self, helm: Helm) -> Outcome:
        return helm.run(self._text_of, more={_REPORT_NAME: _REPORT}) if self._by_file else helm.run()

    def reached(self, outcome: Outcome) -> set[Place]:
        numbers = map(int, re.findall(r"manifestReviewReached(\d{1,9})", outcome.stdout))
        return {self._places[number] for number in numbers if number < len(self._places)}

    def _text_of(self, chart: Chart, name: str) -> str:
        file, pieces, position = chart.files[name], [], 0
        for head, number in sorted(self._by_file.get(file, ()), key=lambda probe: probe[0].end):
            call = f'include "manifest-review.probe" (list $ "manifestReviewReached{number}")'
            pieces += [file.text[position : head.end], f"{{{{ {call} {'-' * head.trims_after}}}}}"]
            position = head.end
        return "".join(pieces) + file.text[position:]
