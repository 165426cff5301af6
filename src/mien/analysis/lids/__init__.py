"""From a stretch of two lid curves to judged closures."""
