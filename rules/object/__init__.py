"""Built-in objects that the API server refuses."""
