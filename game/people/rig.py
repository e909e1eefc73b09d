"""From a tracked room to the world: walking, snap turns, teleports, pointing and riding in a robot.

It runs once a frame on the window's thread, for a headset or for a mouse and keyboard. The room moves only when
the person asks, and it never tilts.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..commands import Sticks
from ..physics.vectors import Vector, add, clamp, heading_of, scale, sub, to_world, wrap
from .console import Order, Outlook, Stance, Steering
from .poses import AT_EASE, Pose, Posture, facing

if TYPE_CHECKING:
    from ..session.snapshot import Bodies
    from ..world import Map

WALKING_SPEED = 2.0  # m/s
SNAP = math.radians(30)
FLICK, CENTRED = 0.7, 0.3  # a stick snaps past the first, and again only after it has come back within the second
SMOOTH_TURN = 1.8  # rad/s, without a headset
POINTING_RANGE, TELEPORT_RANGE = 70.0, 15.0  # m
STRAY = 1.0  # m that a head may get from an avatar which cannot follow, before the room is moved back
STEP_SECONDS = 0.08  # over which the floor follows the avatar's feet


@dataclass(frozen=True)
class Tracking:
    """One frame of a person's input. `posture` is in their room, whose floor is at height 0."""

    posture: Posture = AT_EASE
    sticks: Sticks = Sticks()  # noqa: RUF009 (it is frozen)
    held: frozenset[str] = frozenset()  # of "point", "teleport", "grab" and "menu"
    state: str = "desktop"  # or "tracked", "lost" or "removed"
    recentred: int = 0  # changes whenever the room's own axes do


class Aim(NamedTuple):
    """A hand's beam."""

    start: Vector
    end: Vector
    valid: bool


class Room:
    """Where a person's room lies in the world."""

    def __init__(self) -> None:
        self.corner: Vector = (0.0, 0.0, 0.0)
        self.heading = 0.0
        self._flicked = False

    @property
    def pose(self) -> Pose:
        return Pose(self.corner, facing(self.heading))

    def put(self, inside: Vector, at: Vector) -> None:
        """Move the room so that a point in it lies at a point in the world."""
        self.corner = sub(at, to_world(facing(self.heading), inside))

    def turn(self, tracking: Tracking, elapsed: float) -> None:
        """Turn about the head: in snaps in a headset, where a smooth turn would sicken."""
        stick, head = float(np.asarray(tracking.sticks.turn)), tracking.posture.head
        angle = SMOOTH_TURN * stick * elapsed
        if tracking.state != "desktop":
            angle = math.copysign(SNAP, stick) if abs(stick) > FLICK and not self._flicked else 0.0
            self._flicked = abs(stick) > (CENTRED if self._flicked else FLICK)
        pivot = self.pose.carry(head).position
        self.heading += angle
        self.put(head.position, pivot)


class Cockpit(Room):
    """A level seat that follows a vehicle's position, and none of its rotation."""

    def __init__(self, head: Pose, heading: float) -> None:
        super().__init__()
        self._seat, self._ahead = head.position, head.heading
        self.heading = heading - head.heading

    def follow(self, tracking: Tracking, eye: Vector, elapsed: float) -> Steering:
        self.turn(tracking, elapsed)
        self.put(self._seat, eye)
        forward, left, up = (float(np.asarray(getattr(tracking.sticks, axis))) for axis in ("forward", "left", "up"))
        return Steering(forward, left, up, wrap(self.heading + self._ahead))


def sticks_for(steering: Steering, heading: float, flies: bool) -> Sticks:
    """The sticks that move a vehicle as its rider means. A drone also turns to face the view."""
    if not flies:
        return Sticks(steering.forward, steering.left)
    offset = wrap(steering.heading - heading)
    forward, left, _ = to_world(facing(offset), (steering.forward, steering.left, 0.0))
    return Sticks(forward, left, steering.up, clamp(offset, -1.0, 1.0))


class Rig:
    """A person on foot. After `update`, `view` is the room's pose to draw from, and `aim` the beam to draw."""

    def __init__(self, world: Map) -> None:
        self.room = Room()
        self.cockpit: Cockpit | None = None
        self.tool = 0
        self.aim: Aim | None = None
        self._map = world
        self._held: frozenset[str] = frozenset()
        self._feet: Vector | None = None
        self._seen: tuple[int, bool, int] | None = None
        self._striding = False

    @property
    def view(self) -> Pose:
        return (self.cockpit or self.room).pose

    def move(self, tracking: Tracking, outlook: Outlook, bodies: Bodies, seat: float, elapsed: float) -> None:
        """Move the room and tell the brain. `seat` is the eye's height over a ridden robot's centre."""
        assert outlook.own is not None
        x, y, z = bodies.position[outlook.own].tolist()
        feet, head, steering = (x, y, z - outlook.height), tracking.posture.head, Steering()
        if self._feet is None:
            self.room.heading = heading_of(bodies.rotation[outlook.own].tolist()) - head.heading
        self._stand(tracking, feet, outlook.jumps, elapsed)

        walk = (0.0, 0.0, 0.0)
        if outlook.riding is None:
            self.cockpit = None
            self.room.turn(tracking, elapsed)
            stick = np.array([tracking.sticks.forward, tracking.sticks.left, 0.0])
            stick *= WALKING_SPEED / max(1.0, float(np.linalg.norm(stick)))
            walk = to_world(facing(self.room.heading + head.heading), stick.tolist())
        else:
            heading = heading_of(bodies.rotation[outlook.riding].tolist())
            if not self.cockpit or (tracking.state == "desktop" and bodies.kinds[outlook.riding] == "rover"):
                self.cockpit = Cockpit(head, heading)  # On a screen, a driver's view may as well turn with the rover.
            eye = add(bodies.position[outlook.riding].tolist(), (0, 0, seat))
            steering = self.cockpit.follow(tracking, eye, elapsed)
        coasting = self._striding and math.hypot(*bodies.velocity[outlook.own, :2].tolist()) > 0.05
        self._striding = any(walk) or coasting

        spot = self.room.pose.carry(head).position[:2]
        posture = tracking.posture.carried_by(Pose(sub(self.room.corner, feet), facing(self.room.heading)))
        pace = walk[:2] if self._striding else None
        outlook.console.stance = Stance(posture, spot, pace, steering, tracking.state, outlook.jumps, monotonic())

    def act(self, tracking: Tracking, outlook: Outlook, hovered: int | None) -> None:
        """Aim, and turn presses into orders. `hovered` is the wrist panel's tool under the right hand's beam."""
        pressed, released, self._held = tracking.held - self._held, self._held - tracking.held, tracking.held
        _, left, right = tracking.posture.carried_by(self.view)
        orders, landing, self.aim = outlook.console.orders, self.aim, None
        if self.cockpit:
            if pressed & {"point", "menu"}:
                orders.append(Order("release"))
            return
        if "menu" in pressed and outlook.tools:
            self.tool = (self.tool + 1) % len(outlook.tools)
        if "grab" in pressed:
            orders.append(Order("grab"))
        if "teleport" in released and tracking.state in ("desktop", "tracked") and landing and landing.valid:
            orders.append(Order("teleport", point=landing.end))
        if "teleport" in tracking.held:
            hand = right if tracking.state == "desktop" else left
            self.aim = hand and self._landing(hand)
        elif right and hovered is None:
            self.aim = self._beam(right, POINTING_RANGE)._replace(valid=True)  # The sky is a direction to send in.

        if "point" in pressed and outlook.tools and "teleport" not in tracking.held:
            self.tool = self.tool if hovered is None else hovered
            _, verb, robot = outlook.tools[self.tool]
            if verb != "send" and (right or hovered is not None):
                orders.append(Order(verb, robot))
            elif self.aim:
                orders.append(Order(verb, robot, self.aim.end))

    def _stand(self, tracking: Tracking, feet: Vector, jumps: int, elapsed: float) -> None:
        """Keep the room under the avatar: it goes along on a walk, and stays while the avatar follows the head."""
        room, head = self.room, tracking.posture.head
        east, north, floor = room.corner
        if self._striding and self._feet:
            east, north = east + feet[0] - self._feet[0], north + feet[1] - self._feet[1]
        room.corner = (east, north, floor + (feet[2] - floor) * (1 - math.exp(-elapsed / STEP_SECONDS)))
        seen = (jumps, tracking.state == "desktop", tracking.recentred)
        if seen != self._seen or math.dist(room.pose.carry(head).position[:2], feet[:2]) > STRAY:
            room.put((*head.position[:2], 0.0), feet)
        self._feet, self._seen = feet, seen

    def _beam(self, hand: Pose, reach: float) -> Aim:
        distance = float(self._map.cast_rays(hand.position, hand.forward, reach)[0])
        return Aim(hand.position, add(hand.position, scale(hand.forward, min(distance, reach))), distance <= reach)

    def _landing(self, hand: Pose) -> Aim:
        """A beam that is valid if it ends on a floor with room to stand."""
        aim = self._beam(hand, TELEPORT_RANGE)
        around = 0.35 * np.array([(1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0)])
        knee = np.add(sub(aim.end, scale(hand.forward, 0.01)), (0, 0, 0.3))
        floor = self._map.cast_rays(knee + around, (0, 0, -1), 0.55)
        walls = self._map.cast_rays(knee, [*around, (0, 0, 1)], 1.5) < (0.35, 0.35, 0.35, 0.35, 1.5)
        far_enough = self._feet is not None and math.dist(aim.end, self._feet) > STRAY
        return aim._replace(valid=aim.valid and far_enough and bool(np.isfinite(floor).all() and not walls.any()))
