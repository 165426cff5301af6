"""Follows faces from frame to frame with online appearance models."""
