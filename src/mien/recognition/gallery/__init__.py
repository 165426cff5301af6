"""The enrolled people, and their file."""
