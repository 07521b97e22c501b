"""The rules' explanations, for `manifest-review rules` and docs/rules.md."""

import difflib
from itertools import groupby

from bot.report.markdown import fenced
from rules.engine.registry import Example, Rule, all_rules


def listing() -> str:
    width = max(map(len, all_rules()))
    return "".join(f"{rule.id:<{width}}  {rule.severity:<7}  {rule.summary}\n" for rule in all_rules().values())


def explanation(rule: Rule) -> str:
    parts = [
        f"### {rule.id}",
        f"{rule.summary} Default severity: {rule.severity}.",
        f"**What it checks.** {rule.what}",
        f"**Why it matters.** {rule.why}",
        *([f"**Patch.** {rule.patch}"] if rule.patch else []),
        *_example(rule.example),
        f"**Sources:** {sources_of(rule)}",
    ]
    return "\n\n".join(parts) + "\n"


def sources_of(rule: Rule) -> str:
    return ", ".join(f"<{it}>" if it.startswith("https://") and " " not in it else it for it in rule.sources)


def manual() -> str:
    parts = [
        "# Rules\n",
        "`make docs` writes this page from the rules' code. `manifest-review rules ID` prints one entry.\n",
        "| Rule | Default | Reports |\n|---|---|---|\n"
        + "".join(
            f"| [`{it.id}`](#{it.id.replace('/', '')}) | {it.severity} | {it.summary} |\n"
            for it in all_rules().values()
        ),
    ]
    for family, rules in groupby(all_rules().values(), key=lambda rule: rule.id.partition("/")[0]):
        parts += [f"## {family}\n", *map(explanation, rules)]
    return "\n".join(parts)


def _example(example: Example) -> list[str]:
    beside = ", ".join(f"`{path}`" for path in example.beside)
    where = f"`{example.path}`" + (f" (beside {beside})" if beside else "")
    if example.old is None:
        before = [f"**Before:** {where}", fenced(example.wrong, "yaml" if ".y" in example.path else "")]
    else:
        before = [f"**Before:** this change to {where}", _diff(example.old, example.wrong)]
    if not example.right.strip():
        return [*before, "**After:** delete the file."]
    if example.right == example.old:
        return [*before, "**After:** leave the file as it was."]
    return [*before, "**After:**", _diff(example.wrong, example.right)]


def _diff(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm=""))[3:]
    return fenced("\n".join(" ..." if line.startswith("@@") else line for line in lines), "diff")
