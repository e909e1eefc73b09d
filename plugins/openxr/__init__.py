"""`--brain vr`: a person in an OpenXR headset."""

from .brain import VrBrain
from .diagnosis import diagnose

__all__ = ["VrBrain", "diagnose"]
