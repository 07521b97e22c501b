"""The `helm template` command that renders a chart as a review did."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from bot.render.helm.program import Helm
from rules.lib.helm.secrets import Secrets
from rules.lib.kube.address import RELEASE_NAMESPACE


def command_for(helm: Helm, secrets: Secrets) -> str:
    """To be run from the repository's root."""
    setup = helm.setup
    words = ["helm", "template", setup.release, f"./{helm.chart.folder}".rstrip("/")]
    words += ["--namespace", setup.namespace] * (setup.namespace != RELEASE_NAMESPACE)
    for given in setup.given:
        is_inline = given.document and not given.is_whole_file
        words += _options(secrets.hidden(given.data[0])) if is_inline else ["--values", given.file.path]
    return shlex.join([*words, *invented_options(helm, secrets)])


def invented_options(helm: Helm, secrets: Secrets) -> list[str]:
    """A list is given whole, so it may repeat what a file has in it."""
    setup = helm.setup
    version = ["--kube-version", helm.kube_version] * (setup.has("vendor") or setup.has("minor"))
    apis = [word for api in setup.invented_apis for word in ("--api-versions", api)]
    return [*_options(secrets.hidden(dict(setup.further))), *apis, *version, *["--is-upgrade"] * setup.has("upgrade")]


def _options(values: Any, prefix: str = "") -> Iterator[str]:
    for key, value in values.items() if isinstance(values, dict) else ():
        name = prefix + re.sub(r"[.,=\[\\]", r"\\\g<0>", str(key))
        if value and isinstance(value, dict):
            yield from _options(value, f"{name}.")
        elif isinstance(value, bool | None):
            yield from ("--set", f"{name}={json.dumps(value)}")
        elif isinstance(value, str) and re.fullmatch(r"(?!(?i:true|false|null)$)[A-Za-z/][\w./:-]*", value):
            yield from ("--set", f"{name}={value}")
        else:  # `--set` would make an integer of a number, and a values file makes a float.
            yield from ("--set-json", f"{name}={json.dumps(value, separators=(',', ':'), default=str)}")
