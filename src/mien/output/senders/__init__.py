"""Sends a face to games and avatar programs."""
