"""Upgrade graphs of operators, and OLM v1."""
