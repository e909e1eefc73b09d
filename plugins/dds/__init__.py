"""The bus over real DDS, with Cyclone DDS."""

from importlib.metadata import version

from ...game.diagnosis import Finding
from .carrier import DdsCarrier

__all__ = ["DdsCarrier", "diagnose"]


def diagnose() -> Finding:
    try:
        DdsCarrier.check()
    except ValueError as remedy:
        return Finding("Cyclone DDS is not installed. The bus works without it.", str(remedy))
    return Finding(f"Cyclone DDS {version('cyclonedds')}, for `host --lan --set bus=dds`.")
