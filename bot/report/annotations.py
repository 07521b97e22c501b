"""`--format github`: workflow commands, which GitHub Actions shows as annotations."""

from bot.config import CONFIG_PATH
from bot.report.wording import full_text, patch_as_diff, roundup_lines, totals
from bot.review.result import Comment, Report, Reported

_LONGEST_PATCH = 2_000


def as_annotations(report: Report) -> str:
    # GitHub shows ten of each severity, so a roundup takes only one.
    roundups = {comment.lead.fingerprint: comment for comment in report.comments if comment.roundup}
    listed = {it.fingerprint for comment in roundups.values() for it in (*comment.findings[1:], *comment.copies)}
    lines = [_finding(it, roundups.get(it.fingerprint)) for it in report.findings if it.fingerprint not in listed]
    for entry in report.skipped:
        lines.append(
            _command("error" if entry.fails else "notice", entry.reason, file=entry.path, title="Not reviewed")
        )
    if report.config_problem:
        lines.append(_command("error", report.config_problem, file=CONFIG_PATH, title="Invalid configuration"))
    return "\n".join([*lines, f"manifest-review: {totals(report)}"]) + "\n"


def _finding(finding: Reported, roundup: Comment | None) -> str:
    path, line, end_line = finding.location
    text = full_text(finding)
    if roundup:
        text += "\n- ".join([f"\n\n{roundup.roundup}:", *roundup_lines(roundup)])
    if 0 < len(diff := patch_as_diff(finding.fix)) <= _LONGEST_PATCH:
        text += f"\n\n{diff}"
    elif finding.unsafe_fix and len(diff := patch_as_diff(finding.unsafe_fix.edits)) <= _LONGEST_PATCH:
        text += f"\n\nUnsafe patch. {finding.unsafe_fix.condition}\n\n{diff}"
    if finding.side == "base":
        # Annotations count lines in the new file, where these are gone.
        return _command(finding.severity, f"{text}\n\nLine {line} of the old file.", file=path, title=finding.rule)
    return _command(finding.severity, text, file=path, line=line, endLine=end_line, title=finding.rule)


def _command(name: str, message: str, **properties: object) -> str:
    pairs = (f"{key}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}" for key, value in properties.items())
    return f"::{name} {','.join(pairs)}::{_data(message)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("\x1b", "\\x1b")
