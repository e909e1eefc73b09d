"""`--brain vr`: a person in an OpenXR headset."""

from .brain import VrBrain

__all__ = ["VrBrain"]
