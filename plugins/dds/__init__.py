"""The bus over real DDS, with Cyclone DDS."""

from .carrier import DdsCarrier

__all__ = ["DdsCarrier"]
