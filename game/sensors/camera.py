"""A pinhole camera that gives colour, depth and segmentation, fixed or on a gimbal."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from ..physics.bodies import EMPTY
from ..physics.vectors import Quaternion, Vector, compose, heading_of, to_world
from .gimbal import Gimbal
from .renderer import Exposure, Label, Subject, shared_renderer
from .sensor import Deviation, Rate, Sensor, Settings, from_angles

if TYPE_CHECKING:
    from ..simulation import Fleet

__all__ = ["Camera", "Frame", "Label"]

Pixels = Annotated[int, Meta(ge=8, le=2048)]


class Frame(NamedTuple):
    """Images are by [row, column] from the top left."""

    time: float
    colour: np.ndarray  # (height, width, 3) uint8 RGB
    depth: np.ndarray  # float32 m along the camera's x axis; inf for the sky
    labels: np.ndarray | None  # uint8 `Label`; None without segmentation
    ids: np.ndarray | None  # the vehicle's id, or 0; None without segmentation
    position: np.ndarray
    rotation: np.ndarray  # w, x, y, z, from the camera's axes to the world's
    focal_length: float  # pixels

    @property
    def world_points(self) -> np.ndarray:
        """(height, width, 3): the point that each pixel shows; NaN for the sky."""
        height, width = self.depth.shape
        row, column = np.indices((height, width)) + 0.5
        ahead = np.where(np.isfinite(self.depth), self.depth, np.nan)
        left, up = ahead * (width / 2 - column) / self.focal_length, ahead * (height / 2 - row) / self.focal_length
        return self.position + np.dstack(to_world(self.rotation.tolist(), (ahead, left, up)))  # pyright: ignore[reportArgumentType]


class CameraSettings(Settings, frozen=True, kw_only=True):
    rate: Rate = 30.0
    size: tuple[Pixels, Pixels] = (320, 240)
    field_of_view: Annotated[float, Meta(ge=0.01, le=2.8)] = math.pi / 2  # from left to right
    segmentation: bool = False
    colour_noise: Deviation = 0.0  # in levels of 255
    depth_noise: Annotated[float, Meta(ge=0, le=0.2)] = 0.0  # as a share of the depth
    gimbal: bool = False
    gimbal_rate: Annotated[float, Meta(ge=0.01, le=1000)] = 2.0  # rad/s
    delayed: bool = False  # give the previous period's picture, and draw this one's while the simulation goes on


class Camera(Sensor):
    """It sees the scene that the window draws, without its own vehicle."""

    schema = CameraSettings

    def __init__(self, vehicle: Fleet, settings: CameraSettings, number: int) -> None:
        super().__init__(vehicle, settings, number)
        self._gimbal = Gimbal(settings.orientation[1:], settings.gimbal_rate) if settings.gimbal else None
        self._developing: tuple[int, Callable[[], Frame]] | None = None

    def point(self, pitch: float, yaw: float = 0.0) -> None:
        """Turn the gimbal to `pitch` radians below the horizon, and `yaw` to the left of the vehicle's heading."""
        if self._gimbal is None:
            raise ValueError("This camera is fixed. Give it `gimbal = true` in the vehicle's definition.")
        self._gimbal.turn_to(pitch, yaw, self.simulation.time)

    def pose(self) -> tuple[Vector, Quaternion]:
        position, rotation = super().pose()
        if self._gimbal:
            pitch, yaw = self._gimbal.angles(self.simulation.time)
            level = from_angles(0.0, 0.0, heading_of(self.body["rotation"].tolist()))
            rotation = compose(level, from_angles(self.settings.orientation[0], pitch, yaw))
        return position, rotation

    def measure(self) -> Frame:
        earlier, develop = self._developing, self._expose()
        if self.settings.delayed:
            self._developing = self.period, develop
            if earlier and earlier[0] == self.period - 1:
                return earlier[1]()
        return develop()

    def forget(self) -> None:
        super().forget()
        self._developing = None

    def _expose(self) -> Callable[[], Frame]:
        """Start a picture of this instant. Calling the result waits for it."""
        settings, time, dice = self.settings, self.simulation.time, self.dice()
        (position, rotation), (width, height) = self.pose(), settings.size
        focal_length = width / 2 / math.tan(settings.field_of_view / 2)
        upright = 2 * math.atan(height / 2 / focal_length)
        layout = self.simulation.map.layout
        designs = [msgspec.structs.asdict(vehicle.definition) | {"sensors": ()} for vehicle in self.simulation.vehicles]
        job = shared_renderer().submit(
            Exposure(
                layout, settings.size, position, rotation, upright, self._subjects(), settings.segmentation, designs
            )
        )

        @cache
        def develop() -> Frame:
            plates = job.result()
            colour = np.frombuffer(plates.colour, np.uint8).reshape(height, width, 3).copy()
            depth = np.frombuffer(plates.depth, np.float32).reshape(height, width).copy()
            labels, ids = (
                np.frombuffer(plate, kind).reshape(height, width).copy() if plate else None
                for plate, kind in ((plates.labels, np.uint8), (plates.ids, np.int64))
            )
            if settings.colour_noise:
                grain = settings.colour_noise * dice.standard_normal(colour.shape, np.float32)
                colour = np.rint(colour + grain).clip(0, 255).astype(np.uint8)
            if settings.depth_noise:
                depth *= np.exp(settings.depth_noise * dice.standard_normal(depth.shape, np.float32))
            return Frame(time, colour, depth, labels, ids, np.array(position), np.array(rotation), focal_length)

        return develop

    def _subjects(self) -> list[Subject]:
        bodies = self.simulation.bodies
        others = bodies[(bodies["kind"] != EMPTY) & (bodies["id"] != self.body["id"])]
        columns = (others[field].tolist() for field in ("id", "kind", "position", "rotation", "actuators"))
        return [Subject(*state) for state in zip(*columns, strict=True)]
