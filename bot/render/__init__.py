"""Turns touched files into the units that get installed."""
