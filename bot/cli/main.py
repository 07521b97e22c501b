"""Arguments, and what every command does about errors. Each command imports only what it needs."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter, Namespace
from typing import Any, NoReturn

from bot import __version__
from bot.errors import UserError

FORMATS = ("text", "json", "markdown", "sarif", "github")
_STATUSES = "Exit status: 0 nothing at or above failOn, 1 findings, 2 could not run."
COULD_NOT_RUN, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def run() -> NoReturn:
    """The installed command. `check` leaves at once: freeing what it loaded would take a twentieth of a run."""
    status = main()
    if sys.argv[1] != "check":
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


def main() -> int:
    arguments = _parser().parse_args()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except UserError as error:
        from bot.report.text import printable

        print(f"manifest-review: {printable(str(error))}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Otherwise Python complains when it flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except Exception:
        # Python's own status, 1, would read as "there are findings".
        import traceback

        traceback.print_exc()
        print("manifest-review: this is a fault of ours; please report it", file=sys.stderr)
        return COULD_NOT_RUN
    return status


class _Parser(ArgumentParser):
    """Asks for the terminal's width only to print. argparse does for each option, and imports three compressors."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, formatter_class=lambda prog: HelpFormatter(prog, width=80))

    def format_help(self) -> str:
        self.formatter_class = HelpFormatter
        return super().format_help()


def _parser() -> ArgumentParser:
    parser = _Parser(prog="manifest-review", description="Reviews Kubernetes manifests, with proof and patches.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    check = commands.add_parser("check", help="review files, or a change to them", epilog=_STATUSES)
    check.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    check.add_argument("--base", metavar="REF", help="report only what is new since a git ref or an old tree's folder")
    check.add_argument("--fix", action="store_true", help="apply the safe patches, and report what is left")
    check.add_argument("--diff", action="store_true", help="print what --fix would change, and write nothing")
    check.add_argument("--unsafe-fixes", action="store_true", help="with --fix or --diff: the unsafe patches too")
    check.add_argument("--config", metavar="FILE", help="instead of .github/manifest-review.yml")
    for flag, meaning in ("--select", "only this rule or family"), ("--ignore", "not this rule or family"):
        check.add_argument(flag, action="append", default=[], metavar="RULE", help=f"{meaning}; may be repeated")
    check.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="notices in full; on stderr, what was rendered, and what was dropped and why",
    )
    _add_formats(check)
    check.set_defaults(run=_check)
    if sys.argv[1:2] == ["check"]:
        return parser  # Describing the others would take a fiftieth of a small run.

    diff = commands.add_parser("diff", help="show how a change alters the rendered objects")
    diff.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: .)")
    diff.add_argument("--base", metavar="REF", required=True, help="a git ref, or an old tree's folder")
    diff.add_argument("--config", metavar="FILE", help="instead of .github/manifest-review.yml")
    diff.add_argument("--format", choices=("text", "json"), default="text", help="of standard output (default: text)")
    diff.set_defaults(run=_diff)

    replay = commands.add_parser("replay", help="show what the App would have said on a clone's last commits")
    replay.add_argument("clone", nargs="?", default=".", metavar="CLONE", help="it may be bare (default: .)")
    replay.add_argument("count", nargs="?", type=_count, metavar="COUNT", help="of commits (default: 30)")
    replay.add_argument("--ref", default="HEAD", help="where to start (default: HEAD)")
    replay.add_argument("--config", metavar="FILE", help="instead of each parent commit's configuration")
    replay.add_argument("--format", choices=("text", "json"), default="text", help="json: a line a commit, then totals")
    replay.set_defaults(run=_replay)

    review = commands.add_parser("review", help="review a pull request on GitHub, with GITHUB_TOKEN", epilog=_STATUSES)
    review.add_argument("url", metavar="URL", help="https://github.com/OWNER/REPO/pull/NUMBER")
    review.add_argument("--post", action="store_true", help="post the review")
    _add_formats(review)
    review.set_defaults(run=_review)

    rules = commands.add_parser("rules", help="list the rules, or explain one")
    rules.add_argument("id", nargs="?", metavar="ID", help="a rule or a family")
    rules.set_defaults(run=_rules)
    commands.add_parser("serve", help="run the GitHub App").set_defaults(run=_serve)
    commands.add_parser("worker", help="run one more reviewer on the App's PostgreSQL").set_defaults(run=_worker)
    return parser


def _add_formats(command: ArgumentParser) -> None:
    command.add_argument("--format", choices=FORMATS, default="text", help="of standard output (default: text)")
    command.add_argument(
        "--output", action="append", default=[], type=_output, metavar="FORMAT=FILE", help="also write a file"
    )


def _output(text: str) -> tuple[str, str]:
    name, _, path = text.partition("=")
    if name not in FORMATS or not path:
        raise ArgumentTypeError(f"expected FORMAT=FILE, where FORMAT is one of {', '.join(FORMATS)}")
    return name, path


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("expected a number of 1 or more")
    return int(text)


def _check(arguments: Namespace) -> int:
    import gc

    gc.disable()  # Parsed files live until the end, and the collector would scan them again and again.
    from bot.cli.check import check
    from bot.cli.output import write_report

    report, diff = check(arguments)
    if arguments.verbose:
        from bot.report.verbose import as_account

        sys.stderr.write(as_account(report))
    return write_report(report, arguments, diff, brief=not arguments.verbose)


def _diff(arguments: Namespace) -> int:
    from bot.cli.check import rendered_diff
    from bot.cli.output import formatted, wants_colour
    from bot.report.changes import changes_as_text

    report = rendered_diff(arguments)
    sys.stdout.write(
        formatted(report, "json") if arguments.format == "json" else changes_as_text(report, wants_colour())
    )
    return 0


def _replay(arguments: Namespace) -> int:
    from bot.cli.replay import replay

    if arguments.count is None and arguments.clone.isdecimal() and not os.path.isdir(arguments.clone):
        arguments.clone, arguments.count = ".", int(arguments.clone)
    arguments.count = 30 if arguments.count is None else arguments.count
    return replay(arguments)


def _review(arguments: Namespace) -> int:
    from bot.cli.output import write_report
    from bot.github.command_line import review_url

    return write_report(review_url(arguments.url, post=arguments.post), arguments)


def _rules(arguments: Namespace) -> int:
    from bot.cli.selection import no_such_rule
    from bot.report.reference import explanation, listing
    from rules.engine.registry import all_rules

    if arguments.id is None:
        sys.stdout.write(listing())
        return 0
    wanted = arguments.id.removesuffix("/")
    chosen = [rule for rule in all_rules().values() if wanted in (rule.id, *rule.id.split("/"))]
    if not chosen:
        raise no_such_rule(wanted)
    sys.stdout.write("\n".join(map(explanation, chosen)))
    return 0


def _serve(_: Namespace) -> int:
    from bot.server.main import serve

    return serve()


def _worker(_: Namespace) -> int:
    from bot.server.main import worker

    return worker()
