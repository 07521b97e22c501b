"""What rules build on. Nothing here knows a rule or a finding."""
