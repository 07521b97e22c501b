"""Reasons about all the resources that a schema admits, without listing them."""
