"""Frames and events in; tables, exports and the overlay out."""
