"""`manifest-review check`."""

import sys
from argparse import Namespace
from pathlib import Path

from bot.cli.progress import progress_line
from bot.cli.target import find_target
from bot.config import CONFIG_PATH, Config, parse_config
from bot.errors import UserError
from bot.review.pipeline import review
from bot.review.relevance import may_matter
from bot.review.result import Report, Skipped

_MOST_FIX_PASSES = 10


def check(arguments: Namespace) -> Report:
    root, report = _review(arguments)
    if not arguments.fix:
        return report
    from bot.cli.fix import apply_fixes
    from bot.report.wording import counted

    # Patches that overlap wait for the next pass.
    fixed, files = 0, set[str]()
    for _ in range(_MOST_FIX_PASSES):
        applied = apply_fixes(root, report)
        if not applied:
            break
        fixed += len(applied)
        files |= {edit.path for finding in applied for edit in finding.fix}
        root, report = _review(arguments)
    print(f"Fixed {counted(fixed, 'finding')} in {counted(len(files), 'file')}.", file=sys.stderr)
    return report


def _review(arguments: Namespace) -> tuple[Path, Report]:
    with progress_line() as progress:
        target = find_target(arguments.paths, arguments.base)
        config = _config(target.new.root, arguments.config)
        if any(config.is_test(f"{name}/") for name in target.named if arguments.paths):
            config = config._replace(test_paths=())  # They were asked for by name.
        report = review(target.old, target.new, config, tags=target.tags, only=target.covers, progress=progress)
    unknown = sorted(name for name in target.named if name in target.new.entries() and not may_matter(name))
    reason = "only files that end in .yaml, .yml or .json are read as manifests"
    skipped = tuple(Skipped(name, reason, config.at(name).fail_on_skipped) for name in unknown)
    return target.new.root, report._replace(skipped=report.skipped + skipped)


def _config(root: Path, named: str | None) -> Config:
    if named is None and not (root / CONFIG_PATH).exists():
        return Config()
    try:
        content = (root / CONFIG_PATH if named is None else Path(named)).read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {named or CONFIG_PATH}: {error.strerror}") from None
    return parse_config(content, named or CONFIG_PATH)
