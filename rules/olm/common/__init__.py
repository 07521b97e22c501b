"""What this family's checks share."""
