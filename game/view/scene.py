"""The 3D picture of a map and its bodies. It knows nothing of windows, so any surface can show it."""

from dataclasses import dataclass

import numpy as np
from panda3d.core import AntialiasAttrib, Camera, GraphicsOutput, NodePath, PerspectiveLens, Quat

from ..session.snapshot import Bodies
from ..world import Map
from . import textures
from .bodies import Crowd
from .cables import build_cables, curves
from .ground import build_ground
from .palette import Colouring, body_colours
from .scenery import build_scenery
from .shadows import Shadows
from .sky import build_sky

NEAR, FAR = 0.12, 14000.0


@dataclass(frozen=True)
class Viewpoint:
    """A camera's pose as a body's: it looks along its x axis, with z up."""

    position: np.ndarray
    rotation: np.ndarray  # w, x, y, z
    field_of_view: float = 52.0  # degrees from top to bottom
    inside: int | None = None  # the row of a body to leave out, because the camera is within it


class Scene:
    """Fills a surface with a map. Call `look`, then `show`, then `render`."""

    def __init__(self, surface: GraphicsOutput, world: Map) -> None:
        self.map = world
        self.root = NodePath("scene")
        self.root.set_shader_input("grain", textures.grain())
        self.root.set_antialias(AntialiasAttrib.M_multisample)
        self._surface = surface
        self._shadows = Shadows(surface, self.root, world)
        scenery, casters = build_scenery(world)
        for part in (scenery, build_ground(world), build_sky()):
            part.reparent_to(self.root)
        casters.reparent_to(self._shadows.casters)
        self._crowd = Crowd(self.root, self._shadows.casters)
        self._cables = self.root.attach_new_node("cables")
        self._viewpoint = Viewpoint(np.zeros(3), np.array([1.0, 0, 0, 0]))

        self.lens = PerspectiveLens()
        self.lens.set_near_far(NEAR, FAR)
        self._head = self.root.attach_new_node("head")
        self.camera = self._head.attach_new_node(Camera("camera", self.lens))
        self.camera.set_h(-90)  # Panda3D's cameras look along y.
        self.region = surface.make_display_region()
        self.region.camera = self.camera
        self.region.active = self._shadows.buffer.active = False
        surface.set_clear_color_active(False)  # The sky covers every pixel.

    def look(self, viewpoint: Viewpoint) -> None:
        """Place the camera."""
        self._viewpoint = viewpoint
        rotation = Quat(*viewpoint.rotation)
        self._head.set_pos_quat(tuple(viewpoint.position), rotation)
        height = 2 * np.tan(np.radians(viewpoint.field_of_view) / 2)
        self.lens.set_film_size(height * self._surface.get_x_size() / max(self._surface.get_y_size(), 1), height)
        self.lens.set_focal_length(1)
        # From higher up the ground in view is wider, so the sharp shadows spread.
        reach = 18.0 if viewpoint.position[2] - self.map.height_at(viewpoint.position[:2]) < 8 else 40.0
        self._shadows.follow(viewpoint.position + 0.6 * reach * np.array(rotation.get_right()), reach)

    def show(
        self, bodies: Bodies, cables: np.ndarray | None = None, elapsed: float = 0.0, colouring: Colouring = "player"
    ) -> None:
        """Pose the bodies, turning rotors and wheels on by `elapsed` seconds."""
        eye = self._viewpoint.position
        self._crowd.draw(bodies, body_colours(bodies, colouring), eye, elapsed, self._viewpoint.inside)
        self._cables.node().remove_all_children()
        if cables is not None and len(cables):
            points = curves(cables)
            points[..., 2] = np.maximum(points[..., 2], self.map.height_at(points[..., :2]) + 0.02)
            pixel = self.lens.get_film_size()[1] / self._surface.get_y_size()
            build_cables(points, eye, pixel).reparent_to(self._cables)

    def render(self, shadows: bool = True) -> None:
        """Draw one frame. The engine's other frames leave the scene out, and cost nothing for it."""
        self.region.active, self._shadows.buffer.active = True, shadows
        self._surface.engine.render_frame()
        self.region.active = self._shadows.buffer.active = False
        if shadows:
            self._shadows.keep_far_map()

    def project(self, points: np.ndarray) -> np.ndarray:
        """(n, 3): across and down the picture from 0 to 1, then metres ahead of the camera."""
        to_head = np.array(self.root.get_mat(self._head))
        ahead, left, up = (points @ to_head[:3, :3] + to_head[3, :3]).T
        width, height = self.lens.get_film_size()
        depth = np.maximum(ahead, NEAR)
        return np.column_stack([0.5 - left / depth / width, 0.5 - up / depth / height, ahead])

    def close(self) -> None:
        """Give the surface back."""
        self._surface.remove_display_region(self.region)
        self._surface.engine.remove_window(self._shadows.buffer)
