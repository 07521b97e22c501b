"""The reviewer: trees, rendering, the pipeline, reports, the command line and the GitHub App."""

__version__ = "0.1.0"
