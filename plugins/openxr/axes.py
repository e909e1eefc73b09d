"""OpenXR's axes are right, up, back. The game's are forward, left, up."""

import xr

from ...game.people.poses import Pose

_VALID = xr.SpaceLocationFlags.POSITION_VALID_BIT | xr.SpaceLocationFlags.ORIENTATION_VALID_BIT


def pose_of(pose: xr.Posef) -> Pose:
    at, turn = pose.position, pose.orientation
    return Pose((-at.z, -at.x, at.y), (turn.w, -turn.z, -turn.x, turn.y))


def locate(space: xr.Space, room: xr.Space, time: xr.Time) -> Pose | None:
    """None while the runtime does not know."""
    location = xr.locate_space(space, room, time)
    return pose_of(location.pose) if location.location_flags & _VALID == _VALID else None
