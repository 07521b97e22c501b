"""The `manifest-review` command."""
