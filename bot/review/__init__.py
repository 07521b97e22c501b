"""The pipeline from two trees to a report."""
