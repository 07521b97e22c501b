"""The table of old API versions and the migrations away from them. Loaded only when a manifest may need it."""
