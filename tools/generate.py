"""Writes the files that are made from the code. Run it with `make docs`."""

import json
from pathlib import Path
from typing import Any

import msgspec

from bot.config import Config
from bot.config.model import TopLevel
from bot.report.reference import manual
from rules.engine.registry import all_rules


def config_schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(TopLevel)["$defs"]
    names = sorted({*all_rules(), *(rule.partition("/")[0] for rule in all_rules())})
    for model in definitions["TopLevel"], definitions["Override"]:
        rules = model["properties"]["rules"]
        rules["propertyNames"] = {"enum": names}
        rules["additionalProperties"]["enum"].append(False)  # YAML 1.1 reads `off` as this.
    schema = definitions.pop("TopLevel") | {"title": "manifest-review", "$defs": definitions}
    for key, default in _defaults().items():
        schema["properties"][key]["default"] = default
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _defaults() -> dict[str, Any]:
    config = Config()
    return {
        "failOn": config.fail_on,
        "failOnSkipped": config.fail_on_skipped,
        "podSecurity": config.pod_security,
        "openshift": config.openshift,
        "kubernetes": "{}.{}".format(*config.kubernetes),
        "ignore": config.ignore,
        "testPaths": config.test_paths,
        "rules": dict(config.rules),
        "render": config.render,
    }


def generated_files() -> dict[Path, str]:
    root = Path(__file__).parent.parent
    return {
        root / "docs/rules.md": manual(),
        root / "docs/configuration.schema.json": json.dumps(config_schema(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
