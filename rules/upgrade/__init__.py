"""A fresh install works, and those who have it installed are stuck or lose data."""
