"""Unreal-style networking. Knows nothing of robots or Panda3D."""
