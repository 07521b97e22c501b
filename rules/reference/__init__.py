"""It applies, and then does not work: a name or a selector leads nowhere."""
