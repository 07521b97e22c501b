"""What the API server accepts of its own kinds. docs/objects.md says how this is known."""
