"""The networks that start, check and recover the appearance models."""
