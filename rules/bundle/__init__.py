"""OLM bundles."""
