"""One line for each event: JSON, or plain text on a terminal. Libraries' lines take the same way."""

import json
import logging
import re
import sys

import structlog

_REDACTED = "[redacted]"
_SECRET_SHAPES = re.compile(
    r"\bgh[psuor]_[\w.-]+"  # Tokens.
    r"|\beyJ[\w-]+\.[\w-]+\.[\w-]+"  # JWTs.
    r"|-----BEGIN [A-Z ]+-----.*?-----END [A-Z ]+-----"
    r"|(?<=://)[^\s/:@\"]*:[^\s/@\"]+(?=@)"  # A user and password in a URL.
    r"|(?<=[?&]password=)[^\s&\"\\]+"
    r"|(?<=/app-manifests/)[\w-]+",  # Worth a private key for an hour.
    re.DOTALL,
)
_SHORTEST_SECRET = 8  # Hiding a shorter one would garble ordinary words.
_secrets: set[str] = set()


def keep_secret(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.update((secret, json.dumps(secret)[1:-1]))


def redact(text: str) -> str:
    """Nothing logs a secret on purpose. This is for what a library puts in an error."""
    for secret in _secrets:
        text = text.replace(secret, _REDACTED)
    return _SECRET_SHAPES.sub(_REDACTED, text)


class _Formatter(structlog.stdlib.ProcessorFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def configure(level: str) -> None:
    common: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*common, _Formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    renderer: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer(
            colors=False, timestamp_key="time", exception_formatter=structlog.dev.plain_traceback
        )
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(processors=[_Formatter.remove_processors_meta, renderer], foreign_pre_chain=common))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(level.upper())
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # Or it would add a handler with its own format.
