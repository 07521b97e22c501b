"""The App's credentials: from the environment, or from the file that the set-up page saves."""

import base64
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bot.errors import UserError

SAVED_FILE = Path("manifest-review.env")
VARIABLES = ("APP_ID", "PRIVATE_KEY", "PRIVATE_KEY_PATH", "WEBHOOK_SECRET")


@dataclass(frozen=True)
class Credentials:
    app_id: str
    private_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)


def read_credentials(variables: Mapping[str, str]) -> Credentials | None:
    """None if there are none at all. Some without the rest are a mistake."""
    app_id, key, key_path, secret = (variables.get(name, "") for name in VARIABLES)
    if not (app_id or key or key_path or secret):
        return None
    needed = {"APP_ID": app_id, "PRIVATE_KEY (or PRIVATE_KEY_PATH)": key or key_path, "WEBHOOK_SECRET": secret}
    if missing := [name for name, value in needed.items() if not value.strip()]:
        raise UserError(f"the App's credentials are incomplete: set {' and '.join(missing)}")
    return Credentials(app_id.strip(), key or _read(Path(key_path), "the file at PRIVATE_KEY_PATH"), secret)


def saved_variables() -> dict[str, str]:
    lines = _read(SAVED_FILE, str(SAVED_FILE)).splitlines() if SAVED_FILE.exists() else []
    return {name: value for name, _, value in (line.partition("=") for line in lines)}


def save(credentials: Credentials, api_url: str) -> None:
    """One variable a line, which `docker run --env-file` and `kubectl create secret --from-env-file` also read."""
    variables = {
        "APP_ID": credentials.app_id,
        "PRIVATE_KEY": base64.b64encode(credentials.private_key.encode()).decode(),
        "WEBHOOK_SECRET": credentials.webhook_secret,
        "GITHUB_API_URL": api_url,
    }
    # A temporary file has mode 0600 from its first moment.
    with tempfile.NamedTemporaryFile("w", dir=SAVED_FILE.parent, prefix=SAVED_FILE.name, delete=False) as file:
        file.writelines(f"{name}={value}\n" for name, value in variables.items())
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, SAVED_FILE)


def _read(path: Path, description: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        # Without the path: people put the key itself there by mistake.
        raise UserError(f"cannot read {description}: {error.strerror}") from None
