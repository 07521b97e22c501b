"""A model of what the API server does with a CRD and its resources."""
