"""Many clips at once: finding them, naming their results, running them, and their table."""
