"""Reads pull requests, commits and their files."""
