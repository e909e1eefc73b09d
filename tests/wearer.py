"""A `Puppet` for people on foot, who may wear Monado's remote-controlled headset.

Run as a script, it is the `digital-battle` command. The remote driver is reached from there, inside the namespace.
"""

import ctypes
import json
import socket
import struct
import subprocess
import sys

import numpy as np
import puppet

# The layout of Monado's `r_remote_data`. A pose is a quaternion x, y, z, w and a position, in OpenXR's axes.
RECORD = 376
PLACES = {"head": 104, "left": 136, "right": 256}
FIELDS = {"pose": (0, "7f"), "trigger": (72, "f"), "squeeze": (76, "f"), "stick": (84, "2f"), "active": (105, "?")}
FIELDS["b"] = (110, "?")


class Wearer(puppet.Puppet):
    def __init__(self, arguments, env, folder, place=(0, 600, 640, 360), prefix=()):
        self.env, self.folder = env, folder
        self.log = folder / "stderr.txt"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, sys.executable, __file__, json.dumps(place), *map(str, arguments)],
                env=env,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    def place(self, kind):
        return np.array(self.bodies()[kind][0])

    def pulse(self, device, field, *value):
        """Press and let go, with frames between."""
        for values in (value, [0] * len(value)):
            self.set(device, field, *values)
            self.settle()

    def hold(self, key, condition):
        """Keep a key down until a condition holds. It is pressed afresh, since a stalled window forgets its keys."""
        puppet.until(lambda: self.keys("keyup", key, "keydown", key) or condition(), f"the effect of {key}")
        self.keys("keyup", key)

    def stop(self):
        self.process.kill()
        self.process.communicate()


class Shoulder(puppet.Shoulder):
    driver = None

    def set(self, device, field, *values):
        if not self.driver:
            self.driver = socket.create_connection(("127.0.0.1", 4242))
            self.record = bytearray(self.driver.recv(2 * RECORD, socket.MSG_WAITALL)[RECORD:])
            self.record[:8] = b"mndrmt3\0"
        offset, layout = FIELDS[field]
        struct.pack_into(f"<{layout}", self.record, PLACES[device] + offset, *values)
        self.driver.sendall(self.record)

    def bodies(self):
        bodies, found = self.window.game.snapshot.bodies, {}
        for kind, position in zip(bodies.kinds, bodies.position.tolist(), strict=True) if bodies else ():
            found.setdefault(kind, []).append(position)
        return found

    def outlook(self):
        snapshot = self.window.game.snapshot
        if not (stance := hasattr(snapshot, "console") and snapshot.console.stance):
            return None
        rig = self.window.match.body
        facts = {"tracking": stance.tracking, "reports": snapshot.reports, "riding": snapshot.riding is not None}
        return facts | {"room": rig.view, "heading": rig.view.heading, "aim": rig.aim, "tool": rig.tool}

    def tell(self, layout, fields):
        """Give the session an event that Monado has no way to be made to send."""
        import xr

        event, buffer = getattr(xr, layout)(**fields), xr.EventDataBuffer()
        ctypes.memmove(ctypes.byref(buffer), ctypes.byref(event), ctypes.sizeof(event))
        poll, pending = xr.poll_event, [buffer]
        xr.poll_event = lambda instance: pending.pop() if pending else poll(instance)

    def blind(self, lost):
        """Monado's remote headset is always tracked, so strike the flags from its answers."""
        import xr

        def locate_views(*arguments):
            state, views = xr.functions.locate_views(*arguments)
            return xr.ViewState() if lost else state, views

        xr.locate_views = locate_views

    def in_headset(self):
        session = self.window._controls.headset.session
        return bool(self.window.match and session and session.state.name == "FOCUSED")

    def exit_vr(self):
        import xr

        xr.request_exit_session(self.window._controls.headset.session.handle)


if __name__ == "__main__":
    puppet.Shoulder = Shoulder
    puppet.perform()
