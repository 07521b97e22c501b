"""Calls to GitHub, with their credentials, errors and caches."""
