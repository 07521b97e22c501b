"""The configuration. Its reader is loaded only where there is a file, which most repositories lack."""

from bot.config.settings import CONFIG_PATH, Config, ConfigError

__all__ = ["CONFIG_PATH", "Config", "ConfigError", "parse_config"]


def parse_config(content: bytes, source: str = CONFIG_PATH) -> Config:
    """Raises `ConfigError`, which names `source` and the line."""
    from bot.config.reader import read_config

    return read_config(content, source)
