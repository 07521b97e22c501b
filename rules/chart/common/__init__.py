"""What the rules about values share."""
