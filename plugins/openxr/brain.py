"""The brain that brings a headset to the window."""

from panda3d.core import load_prc_file_data

from ...game.brains.manual import ManualBrain
from .headset import OpenXrHeadset


class VrBrain(ManualBrain):
    """`vr`, or `vr:ar` to see the real room in place of the map. The keyboard and gamepad work too."""

    devices = (*ManualBrain.devices, "headset")

    def __init__(self, argument: str = "") -> None:
        if argument not in ("", "ar"):
            raise ValueError(f"Use --brain vr, or vr:ar to see the real room, but not vr:{argument}.")
        super().__init__()
        # The headset sets the pace, so the mirror window must not wait for the monitor's.
        load_prc_file_data("openxr", "sync-video false")
        self.controls.headset = OpenXrHeadset(augmented=argument == "ar")
