"""The other end of renderer.py: a process that photographs the window's own scene, with no window."""

import math
import os
import signal
import sys
from contextlib import suppress

import numpy as np
from panda3d.core import BitMask32, Camera, GraphicsOutput, NodePath, Texture, TransparencyAttrib

from ..session.snapshot import Bodies
from ..vehicles.vehicle import build_definition
from ..view import graphics
from ..view.scene import Scene, Viewpoint
from ..world.generation import generate
from ..world.layout import Layout
from .renderer import Exposure, Label, Plates, receive, send

MAX_SCENES = 6
_LABEL_BITS = 3
_LABEL_CAMERA = BitMask32.bit(5)


class Studio(Scene):
    """One map at one picture size."""

    def __init__(self, layout: Layout, size: tuple[int, int]) -> None:
        self.surface = graphics.open_buffer(size)
        super().__init__(self.surface, generate("", layout), "medium")
        self._colour, self._depth = Texture("colour"), Texture("depth")
        self.surface.add_render_texture(self._colour, GraphicsOutput.RTM_copy_ram, GraphicsOutput.RTP_color)
        self.surface.add_render_texture(self._depth, GraphicsOutput.RTM_copy_ram, GraphicsOutput.RTP_depth)
        self.region.set_clear_color((0, 0, 0, 1))
        self._label_camera = self.camera.attach_new_node(self._labelling())

    def photograph(self, exposure: Exposure) -> Plates:
        subjects, count = exposure.subjects, len(exposure.subjects)
        designs = [build_definition(tables, "a vehicle") for tables in exposure.designs]
        bodies = Bodies(
            ids=np.array([subject.id for subject in subjects], np.int64),
            kinds=tuple(designs[subject.design].kind for subject in subjects),
            names=("",) * count,
            owners=np.zeros(count, int),
            position=np.reshape([subject.position for subject in subjects], (count, 3)),
            rotation=np.reshape([subject.rotation for subject in subjects], (count, 4)),
            velocity=np.zeros((count, 3)),
            actuators=np.reshape([subject.actuators for subject in subjects], (count, 4)),
            islands=np.full(count, -1),
            definitions={subject.id: designs[subject.design] for subject in subjects},
        )
        eye = np.array(exposure.position)
        self.look(Viewpoint(eye, np.array(exposure.rotation), math.degrees(exposure.vertical_field_of_view)))
        self.show(bodies)
        self.render()
        plates = Plates(self._rgb().tobytes(), self._metres().tobytes())
        if exposure.segmentation:
            codes = self._codes(bodies, eye)
            plates.labels = (codes % (1 << _LABEL_BITS)).astype(np.uint8).tobytes()
            plates.ids = np.append(0, bodies.ids)[codes >> _LABEL_BITS].tobytes()
        return plates

    def _rgb(self) -> np.ndarray:
        return _pixels(self._colour, np.uint8)[..., 2::-1]

    def _metres(self) -> np.ndarray:
        """Undo the projection. What lies at the far plane is sky."""
        stored = _pixels(self._depth, np.float32 if self._depth.component_type == Texture.T_float else np.uint32)[
            ..., 0
        ]
        share = stored / (1.0 if stored.dtype == np.float32 else 2.0**32 - 1)
        near, far = self.lens.get_near(), self.lens.get_far()
        metres = near * far / (far - share.astype(np.float64) * (far - near))
        return np.where(metres < far / 2, metres, np.inf).astype(np.float32)

    def _codes(self, bodies: Bodies, eye: np.ndarray) -> np.ndarray:
        """Draw again in flat colours, whose 24 bits are a body's row from 1, then the label."""
        codes = np.arange(1, len(bodies.ids) + 1) << _LABEL_BITS | Label.VEHICLE
        self._crowd.draw(bodies, (codes[:, None] >> np.array([0, 8, 16, 24]) & 255) / 255, eye, 0.0, None)
        for node in self.root.find_all_matches("bodies"):
            if node.has_transparency():  # the blur of a rotor
                node.hide(_LABEL_CAMERA)
        self.region.camera = self._label_camera
        self.region.set_clear_color_active(True)
        self.render(shadows=False)
        self.region.set_clear_color_active(False)
        self.region.camera = self.camera
        return self._rgb() @ np.array([1, 1 << 8, 1 << 16])

    def _labelling(self) -> Camera:
        """A camera that swaps each part's shader for one that paints its label. Untagged parts are bodies."""
        camera = Camera("labels", self.lens)
        camera.camera_mask, camera.tag_state_key = _LABEL_CAMERA, "label"
        self.root.find("sky").hide(_LABEL_CAMERA)
        for label, pattern, shaders, priority in (
            (Label.VEHICLE, ".", ("label_body", "label"), 1),
            (Label.GROUND, "ground/terrain", ("label", "label"), 2),
            (Label.ROAD, "ground/road", ("road", "label_road"), 2),
            (Label.SCENERY, "scenery", ("label", "label"), 2),
        ):
            paint = NodePath(label.name)
            paint.set_shader(graphics.shader(*shaders), priority)
            paint.set_shader_input("label", (label / 255, 0, 0))
            paint.set_transparency(TransparencyAttrib.M_none, priority)
            camera.set_tag_state(label.name, paint.get_state())
            for node in [self.root] if pattern == "." else self.root.find_all_matches(pattern):
                node.set_tag("label", label.name)
        return camera


def _pixels(texture: Texture, component: type) -> np.ndarray:
    """OpenGL's rows run from the bottom up, and Panda3D's channels from blue."""
    image = np.frombuffer(memoryview(texture.get_ram_image()), component)  # pyright: ignore[reportArgumentType]
    return image.reshape(texture.get_y_size(), texture.get_x_size(), -1)[::-1]


def serve() -> None:
    """Answer exposures until the simulation's process goes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Graphics drivers print, so replies get the pipe to themselves.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    studios: dict[tuple[Layout, tuple[int, int]], Studio] = {}
    while True:
        exposure = receive(sys.stdin.buffer, Exposure)
        key = exposure.layout, exposure.size
        try:
            studios[key] = studios.pop(key, None) or Studio(*key)
            plates = studios[key].photograph(exposure)
        except ValueError as error:
            plates = Plates(error=str(error))
        if len(studios) > MAX_SCENES:
            graphics.close(studios.pop(next(iter(studios))).surface)
        send(replies, plates)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        serve()
