"""Findings, the registry, snapshots, units and the change."""
