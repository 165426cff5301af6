"""The eigenspaces and the weight equations."""
