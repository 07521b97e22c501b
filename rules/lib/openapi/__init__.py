"""Schemas, and the formats, names and wording that validation and CEL share."""
