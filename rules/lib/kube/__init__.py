"""Kubernetes objects, pods, grants, placeholders, kustomizations and versions."""
