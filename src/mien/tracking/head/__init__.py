"""Pose from an online appearance model of the face without its eyes."""
