"""Finds faces, and decides which are followed under which number."""
