"""A Helm chart's values, which are its API."""
