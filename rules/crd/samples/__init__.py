"""Finds a repository's own custom resources, and the CRD that each is written for."""
