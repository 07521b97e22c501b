"""What is generated or copied from something that the change alters, and did not follow it."""
