"""mien's own tables, written and read."""
