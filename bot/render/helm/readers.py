"""Finds the actions that read a value, in every branch of every template, rendered or not."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from bot.render.helm.chart import Source
from bot.render.helm.template import Action, Template
from rules.lib.gotemplate.records import Read, Run
from rules.lib.gotemplate.terms import overlap
from rules.lib.helm.usage import usage_of
from rules.lib.kube.source import SourceFile
from rules.lib.yaml.fields import FieldPath

Use = tuple[Template, Action]


class Readers:
    def __init__(self, source: Source) -> None:
        """Paths count from the `.Values` that `source` sees."""
        self._source = source
        self._usage = usage_of(source.charts[0])

    def other_than(self, own: Collection[Use], path: FieldPath) -> SourceFile | None:
        """A template that reads the value for something else than what the `own` actions print."""
        wanted = self._usage.canonical((*self._source.aliases, *path))
        for read in self._usage.reads:
            if self._reads(read, wanted) and (other := self._foreign_use(read.run, read.start, own, set())):
                return other
        return None

    def other_caller(self, helper: str) -> SourceFile | None:
        """Where a helper is printed in more than one place, one of them that is not the source, if there is one."""
        seen = set()
        while helper not in seen and len(callers := self._callers[helper]) == 1:
            seen.add(helper)
            [helper] = callers.values()
        files = [] if helper in seen else [file for file, _ in self._callers[helper]]
        return max(files, key=lambda file: file is not self._source.file, default=None)

    def _reads(self, read: Read, wanted: FieldPath) -> bool:
        # To test a mapping around the value, or give it a name, reads nothing in it.
        path = self._usage.canonical(read.path)
        return bool(path) and overlap(path, wanted) and (len(path) >= len(wanted) or read.use in ("whole", "range"))

    def _foreign_use(self, run: Run, offset: int, own: Collection[Use], seen: set[Run]) -> SourceFile | None:
        """A helper's action is read wherever the helper is included."""
        file = self._usage.homes[run.tree].file
        is_own = any(template.file is file and action.start <= offset < action.end for template, action in own)
        if not run.helper:
            return None if is_own else file
        if run in seen:
            return None
        seen.add(run)
        if is_own:
            return self.other_caller(run.helper)
        others = (self._foreign_use(caller, tag.start, own, seen) for caller, tag, _ in self._usage.flow.callers[run])
        return next(filter(None, others), None)

    @cached_property
    def _callers(self) -> defaultdict[str, dict[tuple[SourceFile, int], str]]:
        """For a helper, each place that includes it, with the helper which that lies in."""
        found: defaultdict[str, dict[tuple[SourceFile, int], str]] = defaultdict(dict)
        for run in self._usage.flow.runs:
            for caller, tag, _ in self._usage.flow.callers[run]:
                found[run.helper][self._usage.homes[caller.tree].file, tag.start] = caller.helper
        return found
