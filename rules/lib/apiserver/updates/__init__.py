"""Which updates of a built-in object the API server refuses, where either side could be created."""
