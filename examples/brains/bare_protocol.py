"""The protocol with no client, as a program in any language would speak it.

digital-battle play --brain zmq
python examples/brains/bare_protocol.py [tcp://127.0.0.1:47810]
"""

import struct
import sys

import zmq
from msgspec import msgpack

socket = zmq.Context().socket(zmq.REQ)
socket.connect(sys.argv[1] if len(sys.argv) > 1 else "tcp://127.0.0.1:47810")


def ask(**request):
    socket.send(msgpack.encode({"version": 1, **request}))
    frames = socket.recv_multipart()
    reply = msgpack.decode(frames[0])
    if "error" in reply:
        sys.exit(reply["error"])
    return reply, frames


reply, _ = ask(mode="lockstep")
x, y, z = reply["state"]["position"]
reply, frames = ask(command={"type": "GoTo", "position": [x, y, z + 4]}, advance=6, read={"imu": ["acceleration"]})
array = reply["readings"]["imu"]["acceleration"]  # {"frame": 1, "dtype": "<f8", "shape": [3]}
_, _, up = struct.unpack("<3d", frames[array["frame"]])
print(f"Climbed {reply['state']['position'][2] - z:.1f} m, and the IMU feels {up:.0f} m/s/s.")
ask(leave=True)
