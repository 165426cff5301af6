"""Brows and mouth: their points, and their blend shapes from the person's own rest."""
