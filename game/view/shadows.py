"""Sun shadows, in one depth atlas that shadow.glsl reads.

The left three quarters hold all the buildings, drawn once. The bottom right corner holds everything near
the camera, drawn each frame. The hills' own shadows are part of the terrain's vertices.
"""

import numpy as np
from panda3d.core import (
    Camera,
    ColorWriteAttrib,
    DisplayRegion,
    FrameBufferProperties,
    GraphicsOutput,
    GraphicsPipe,
    LMatrix4f,
    NodePath,
    OrthographicLens,
    SamplerState,
    Texture,
    WindowProperties,
)

from ..world import Map
from ..world.boxes import corners
from .mesh import unit
from .sky import SUN

ATLAS = (4096, 2048)
NEAR_TEXELS = 1024
DEPTH = 2000.0
_RIGHT = unit(np.cross(-SUN, (0, 0, 1)))
#: Rows: the sun's right and up, in the world.
_ACROSS = np.array([_RIGHT, np.cross(_RIGHT, -SUN)])


class Shadows:
    """Whatever is put under `casters` shades whatever is drawn under `scene`."""

    def __init__(self, surface: GraphicsOutput, scene: NodePath, world: Map) -> None:
        self.casters = NodePath("casters")
        self.casters.set_attrib(ColorWriteAttrib.make(ColorWriteAttrib.C_off))
        self._scene = scene
        self._focus = self.casters.attach_new_node("focus")
        layout = FrameBufferProperties()
        layout.depth_bits = 24
        self.buffer = surface.engine.make_output(
            surface.pipe, "shadows", -10, layout, WindowProperties(size=ATLAS), GraphicsPipe.BF_refuse_window,
            surface.get_gsg(), surface,
        )  # fmt: skip
        atlas = Texture("shadows")
        self.buffer.add_render_texture(atlas, GraphicsOutput.RTM_bind_or_copy, GraphicsOutput.RTP_depth)
        self.buffer.disable_clears()
        atlas.minfilter = atlas.magfilter = SamplerState.FT_shadow
        self._far, self._near = self._region(0, 0.75, 0, 1), self._region(0.75, 1, 0, 0.5)

        to_sun = np.eye(4)
        to_sun[:3, :2], to_sun[:3, 2], to_sun[3, 2] = _ACROSS.T, -SUN / (2 * DEPTH), 0.5
        scene.set_shader_inputs(shadow_atlas=atlas, world_to_sun=LMatrix4f(*to_sun.ravel()), sun=SUN.tolist())
        built = np.vstack([corners(world.boxes).reshape(-1, 3), world.landmarks["start"]]) @ _ACROSS.T
        low, high = built.min(axis=0) - 8, built.max(axis=0) + 8
        self._aim(self._far, "far_window", (low + high) / 2, (high - low) / 2)

    def follow(self, centre: np.ndarray, reach: float) -> None:
        """Keep shadows sharp within `reach` metres of a point."""
        self._focus.set_pos(*centre)
        texel = 2 * reach / NEAR_TEXELS  # Moving by whole texels keeps edges from crawling.
        self._aim(self._near, "near_window", np.round(_ACROSS @ centre / texel) * texel, np.array([reach, reach]))

    def keep_far_map(self) -> None:
        """Stop drawing the buildings' map, once a frame has drawn it."""
        self._far.active = False

    def _region(self, *bounds: float) -> DisplayRegion:
        region = self.buffer.make_display_region(*bounds)
        region.set_clear_depth_active(True)
        lens = OrthographicLens()
        lens.set_near_far(-DEPTH, DEPTH)
        region.camera = self.casters.attach_new_node(Camera("sun", lens))
        region.camera.node().lod_center = self._focus
        region.camera.look_at(*-SUN)
        return region

    def _aim(self, region: DisplayRegion, name: str, centre: np.ndarray, half: np.ndarray) -> None:
        region.camera.set_pos(*centre @ _ACROSS)
        region.camera.node().get_lens().set_film_size(*2 * half)
        self._scene.set_shader_input(name, centre.tolist() + (1 / half).tolist())
