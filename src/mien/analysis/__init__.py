"""Lid curves in; blink events and their summary out."""
