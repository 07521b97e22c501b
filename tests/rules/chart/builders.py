"""The rules about values need no render, so these reviews run no helm."""

from bot.config import CONFIG_PATH
from tests import harness
from tests.render.helm.charts import chart as files_of
from tests.render.helm.charts import config_map


def chart(values="", body="", files=None, folder="web", metadata="", version="1.0.0"):
    own = files_of(files, folder, metadata, values, config_map(f"  a: {body}"))
    return {path: text.replace("version: 1.0.0", f"version: {version}", 1) for path, text in own.items()}


def review(head, base=None):
    off = {CONFIG_PATH: "render: false"}
    return harness.review(head | off, None if base is None else base | off)


def found(head, base=None):
    """Each finding's rule, without its family, and the line that it is on."""
    findings = [each for each in review(head, base).findings if each.rule.startswith("chart/")]
    return [(each.rule.removeprefix("chart/"), each.excerpt.strip()) for each in findings]
