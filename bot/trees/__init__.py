"""Folders, git commits and GitHub commits behind one protocol."""
