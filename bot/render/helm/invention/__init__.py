"""Finds the fewest values that reach what a change touches, and renders the chart with them."""
