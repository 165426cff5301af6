"""Whole tasks, joined from the parts: track a clip, a batch, a saved table."""
