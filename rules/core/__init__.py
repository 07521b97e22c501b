"""What every rule builds on: documents, resources, findings, edits and the registry."""
