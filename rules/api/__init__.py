"""API versions that are deprecated or no longer served."""
