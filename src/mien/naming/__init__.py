"""Gives tracks the names and expressions of a gallery."""
