"""The shape-free texture of a face, and its local features."""
