"""The checks behind `bundle/invalid`. Loaded only when a change touches a bundle."""
