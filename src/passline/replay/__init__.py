"""Replaying recordings into a folder of results."""
