"""What this family's rules share."""
