"""Changes to CustomResourceDefinitions that refuse or lose users' data."""
