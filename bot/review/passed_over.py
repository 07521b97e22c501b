"""Tells what a search by file name left out, and where `check` and the App may therefore differ."""

from collections.abc import Iterable, Iterator

from bot.review.context import SMALL_PROJECT, Context
from bot.review.occurrence import Occurrence
from rules.engine.unit import Gap
from rules.lib.quoting import code


def verdicts_in_doubt(findings: Iterable[Occurrence], context: Context) -> Iterator[Gap]:
    """A Namespace's label, a sign of OpenShift or a grant in a file that was passed over may change these."""
    for it in findings:
        hangs_on_context = it.rule.id.startswith("security/") and it.resource and it.severity != "notice"
        if hangs_on_context and (count := context.unsearched.get(context.project(it.path))):
            yield Gap(it.path, f"its Namespace and SCCs were not sought in {count:,} files whose names do not tell")


def notes_on_search(context: Context, *, is_local: bool) -> Iterator[str]:
    if count := sum(context.unsearched.values()):
        remedy = "" if is_local else " `manifest-review check` searches their text."
        yield (
            f"Namespaces, SCC grants and generated copies were not sought in {count:,} files whose names do not tell."
            + remedy
        )
    if found := sorted(context.found_by_text):
        others = f" and {len(found) - 1:,} more" if found[1:] else ""
        yield (
            f"A text search found context in {code(found[0])}{others}. Among over {SMALL_PROJECT} manifests "
            "the App seeks it by file name, and may judge otherwise."
        )
