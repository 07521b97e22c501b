"""Runs a review in a child process that holds no credentials, has limits, and can be killed."""
