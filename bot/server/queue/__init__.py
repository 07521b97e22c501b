"""The queue of reviews, on DBOS."""
