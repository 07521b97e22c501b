"""Reads pull requests from GitHub, and publishes reviews and check runs there."""
