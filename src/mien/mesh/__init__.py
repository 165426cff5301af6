"""The deformable wireframe, its camera and its shape-free texture."""
