"""Reads YAML with positions, and writes edits back in its own style."""
