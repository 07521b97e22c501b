"""What lies behind this family's rules."""
