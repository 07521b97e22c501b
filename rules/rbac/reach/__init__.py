"""The checks behind `rbac/ineffective`: which requests a rule can ever match."""
