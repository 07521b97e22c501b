"""Settles whether a change breaks anything, and builds the resource that shows it."""
