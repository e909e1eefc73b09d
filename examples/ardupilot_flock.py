"""Steer ArduPilot Copters over MAVLink by the rules of the `flock` scenario.

    python examples/ardupilot_flock.py --count 3 --seconds 60

Instance N is expected on SITL's TCP port 5760 + 10 N. docs/mavlink.md shows how to start them in one session.
"""

import argparse
import math
import sys
import time

import numpy as np
from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mav

from digital_battle.game.scenarios.reynolds import Reynolds, order, steer

GUIDED = 4  # ArduPilot Copter's mode for set-points
VELOCITY_ONLY = 0b110111000111
METRES_PER_DEGREE = 111_319
# An autopilot follows a velocity with a lag of a second or two, so the drones look further and keep more room.
RULES = Reynolds(radius=30, spacing=8)


class Copter:
    def __init__(self, port):
        self.link = mavutil.mavlink_connection(f"tcp:127.0.0.1:{port}")
        if not self.link.wait_heartbeat(timeout=60):
            sys.exit(f"No heartbeat on port {port}. Is Digital Battle running with --brain ardupilot?")
        self.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT, 100_000)
        self.next_fix()

    def next_fix(self):
        self.fix = self.link.recv_match(type="GLOBAL_POSITION_INT", blocking=True, timeout=30)
        if not self.fix:
            sys.exit(f"The autopilot at {self.link.address} has gone silent.")

    def command(self, command, *parameters):
        self.link.mav.command_long_send(self.link.target_system, 1, command, 0, *[*parameters, *[0] * 7][:7])

    def listen(self):
        while self.link.recv_msg():
            pass
        self.fix = self.link.messages["GLOBAL_POSITION_INT"]

    def climb(self, height):
        """Take the next step towards hovering at this height. ArduPilot refuses to arm until its filter settles."""
        self.listen()
        if not self.link.motors_armed():
            self.command(mav.MAV_CMD_DO_SET_MODE, mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, GUIDED)
            self.command(mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        elif self.fix.relative_alt < 300:
            self.command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height)
        return self.link.motors_armed() and self.fix.relative_alt > 950 * height

    def position(self, origin):
        """East, north and up. Each autopilot has its own local origin, so this goes by latitude and longitude."""
        east = (self.fix.lon - origin.lon) * math.cos(math.radians(origin.lat / 1e7))
        return (
            east * METRES_PER_DEGREE / 1e7,
            (self.fix.lat - origin.lat) * METRES_PER_DEGREE / 1e7,
            self.fix.alt / 1000,
        )

    def velocity(self):
        return self.fix.vy / 100, self.fix.vx / 100, -self.fix.vz / 100

    def move(self, east, north, up):
        fields = 0, 0, 0, north, east, -up, 0, 0, 0, 0, 0
        self.link.mav.set_position_target_local_ned_send(
            0, self.link.target_system, 1, mav.MAV_FRAME_LOCAL_NED, VELOCITY_ONLY, *fields
        )


def flock(copters, seconds, headings):
    origin, closest, report_at = copters[0].fix, math.inf, 0
    while (elapsed := (copters[0].fix.time_boot_ms - origin.time_boot_ms) / 1000) < seconds:
        positions = np.array([copter.position(origin) for copter in copters])
        velocities = np.array([copter.velocity() for copter in copters])
        for copter, wanted in zip(copters, steer(positions, velocities, headings, RULES), strict=True):
            copter.move(*wanted)
        gaps = np.linalg.norm(positions[:, None] - positions, axis=2)
        closest = gaps[np.triu_indices(len(copters), 1)].min(initial=closest)
        if elapsed >= report_at:
            speed = np.linalg.norm(velocities.mean(axis=0))
            print(f"{elapsed:4.0f} s  order {order(velocities):.3f}  {speed:.1f} m/s  closest so far {closest:.1f} m")
            report_at += 5
        copters[0].next_fix()
        for copter in copters:
            copter.listen()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--height", type=float, default=20, help="metres; keep it above the roofs")
    parser.add_argument("--port", type=int, default=5760, help="of instance 0")
    parser.add_argument("--seed", type=int, default=0, help="of the first headings")
    options = parser.parse_args()
    try:
        copters = [Copter(options.port + 10 * instance) for instance in range(options.count)]
    except ConnectionError:
        sys.exit(f"Start {options.count} instances of ArduPilot's SITL first. See docs/mavlink.md.")
    print("Taking off. SITL needs about 45 s from its start before it arms.")
    while sum(bool(copter.climb(options.height)) for copter in copters) < len(copters):
        time.sleep(0.5)
    flock(copters, options.seconds, np.random.default_rng(options.seed).uniform(0, math.tau, options.count))
    for copter in copters:
        copter.command(mav.MAV_CMD_NAV_RETURN_TO_LAUNCH)


if __name__ == "__main__":
    main()
