"""`manifest-review check` and `diff`."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping

from bot.cli.progress import progress_line
from bot.cli.selection import selection
from bot.cli.target import Target, find_target
from bot.config import CONFIG_PATH, Config, parse_config
from bot.errors import UserError
from bot.review.pipeline import review
from bot.review.relevance import may_matter
from bot.review.result import Report, Skipped
from bot.trees.memory import MemoryTree

_MOST_FIX_PASSES = 10


def check(arguments: Namespace) -> tuple[Report, str | None]:
    """The report and, for `--diff`, what to print in its place."""
    if arguments.unsafe_fixes and not (arguments.fix or arguments.diff):
        raise UserError("--unsafe-fixes needs --fix or --diff")
    target = find_target(arguments.paths, arguments.base)
    with progress_line():  # The file may be a pipe, or on a slow disk.
        config = read_config(target.new.root, arguments.config)
    first = report = _review(target, config, arguments, {})
    if not (arguments.fix or arguments.diff):
        return report, None
    from bot.cli.fix import Draft
    from bot.report.wording import counted

    # Patches that overlap wait for the next pass.
    draft, fixed = Draft(target.new.root), 0
    for _ in range(_MOST_FIX_PASSES):
        applied = draft.apply(report.to_fix, unsafe=arguments.unsafe_fixes)
        if not applied:
            break
        fixed += applied
        report = _review(target, config, arguments, draft.files)
    amount = f"{counted(fixed, 'finding')} in {counted(len(draft.files), 'file')}"
    if arguments.diff:
        print(f"Would fix {amount}.", file=sys.stderr)
        return first, draft.as_diff()
    draft.write()
    print(f"Fixed {amount}.", file=sys.stderr)
    if not all(map(bytes.strip, draft.files.values())) and all(map(os.path.exists, arguments.paths)):
        # A file that was empty in memory is gone now, and something may still name it.
        report = _review(find_target(arguments.paths, arguments.base), config, arguments, {})
    return report, None


def rendered_diff(arguments: Namespace) -> Report:
    """A review by no rule."""
    target = find_target(arguments.paths, arguments.base)
    config = read_config(target.new.root, arguments.config)
    with progress_line() as progress:
        return review(target.old, target.new, config, only=target.covers, selects=lambda rule: False, progress=progress)


def _review(target: Target, config: Config, arguments: Namespace, patched: Mapping[str, bytes]) -> Report:
    selects = selection(arguments.select, arguments.ignore) if arguments.select or arguments.ignore else None
    with progress_line() as progress:
        if arguments.paths:
            config = config.asked_for(target.named)
        new = MemoryTree(dict(patched), under=target.new) if patched else target.new
        report = review(
            target.old,
            new,
            config,
            tags=target.tags,
            only=target.covers,
            selects=selects,
            explain=arguments.verbose,
            is_local=True,
            progress=progress,
        )
    named = (name for name in target.named if name in target.new.entries())
    unknown = sorted(name for name in named if not (may_matter(name) or name.endswith(".go")))
    reason = "only files that end in .yaml, .yml or .json are read as manifests"
    skipped = tuple(Skipped(name, reason, config.at(name).fail_on_skipped) for name in unknown)
    return report._replace(skipped=report.skipped + skipped)


def read_config(root: str, named: str | None) -> Config:
    path = os.path.join(root, CONFIG_PATH) if named is None else named
    if named is None and not os.path.exists(path):
        return Config()
    try:
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        raise UserError(f"cannot read {named or CONFIG_PATH}: {error.strerror}") from None
    config = parse_config(content, named or CONFIG_PATH)
    if config.inherit:
        print("manifest-review: only the App and `review URL` can read the file that `inherit` names", file=sys.stderr)
    return config
