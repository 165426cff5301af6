"""Work on saved results: other thresholds, corrections and comparisons."""
