"""A height controller of your own, straight on the motors, from another process and in lockstep.

digital-battle play --brain zmq
python examples/brains/own_controller.py [ADDRESS]
"""

import sys

from digital_battle.game import connect
from digital_battle.game.commands import Motors

MASS, FULL_THRUST, GRAVITY = 1.5, 36.0, 9.81  # from the quadcopter's definition

with connect(*sys.argv[1:], lockstep=True) as drone:
    for height in (2.0, 5.0):
        drone.reset()
        goal, began = drone.position[2] + height, drone.time
        while drone.time < began + 4:
            climb = 6 * (goal - drone.position[2]) - 4.5 * drone.velocity[2]
            share = min(max(MASS * (GRAVITY + climb) / FULL_THRUST, 0.0), 1.0)
            drone.step(Motors([share**0.5] * 4))  # thrust goes with the square of rotor speed
        print(f"Aiming {height} m up, it is {abs(goal - drone.position[2]):.2f} m off after 4 s.")
