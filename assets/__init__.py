"""Shaders and vehicle definitions."""
