"""Writes reviews, comments and the text of check runs."""
