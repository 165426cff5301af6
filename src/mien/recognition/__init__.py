"""Texture in, answer out: who this is, with which expression and shape (Chugan et al.)."""
