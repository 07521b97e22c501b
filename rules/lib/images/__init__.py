"""Container images and the Dockerfiles that build them. Its modules are imported only when needed."""

_NAMES = ("dockerfile", "containerfile")
_OTHER_FILES = ("dockerignore", "md", "txt", "go", "py", "js", "ts", "rs", "sh", "yaml", "yml", "json")


def is_dockerfile(path: str) -> bool:
    """`Dockerfile`, `Dockerfile.web`, `web.Dockerfile` and the same for `Containerfile`, in any case."""
    parts = path.rpartition("/")[2].lower().split(".")
    return parts[-1] in _NAMES or (parts[0].partition("-")[0] in _NAMES and parts[-1] not in _OTHER_FILES)
