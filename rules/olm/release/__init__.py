"""The checks of a bundle against the releases before it."""
