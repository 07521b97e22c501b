"""Charts and kustomizations that stop rendering."""
