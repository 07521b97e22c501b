"""Decides what patterns admit: finds strings that match some and miss others, or proves that there are none."""
