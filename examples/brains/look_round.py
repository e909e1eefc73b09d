"""Camera, lidar and the bus:  digital-battle play --brain script:examples/brains/look_round.py"""

import math

import numpy as np

from digital_battle.game import connect

drone = connect()
drone.bus.subscribe("survey")
drone.take_off(3)
drone.point(pitch=0.2)
for name, heading in {"east": 0, "north": math.pi / 2, "west": math.pi, "south": -math.pi / 2}.items():
    drone.go_to(drone.position, heading=heading)
    frame, scan = drone.read("camera"), drone.read("lidar", "world_points")
    sky = np.isinf(frame.depth).mean()
    drone.bus.publish("survey", {"facing": name, "sky": round(float(sky), 2), "lidar_points": len(scan.world_points)})
drone.land()
for message in drone.bus.receive():  # every brain that subscribes hears these, and so does the sender
    print(message.data)
