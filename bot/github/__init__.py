"""Reads pull requests from GitHub and posts reviews to it."""
