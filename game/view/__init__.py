"""What a person sees and touches. It reads snapshots, and never holds up the simulation."""

from .graphics import NoDisplay, check_display, describe_graphics
from .picture import save_picture
from .window import show, warm_up

__all__ = ["NoDisplay", "check_display", "describe_graphics", "save_picture", "show", "warm_up"]
