"""A scout as a script:  digital-battle run village --role scout --brain script:examples/village_scout.py"""

import math

from digital_battle.game import connect
from digital_battle.game.commands import GoTo

drone = connect()
briefing = drone.read("briefing")
x, y, _ = briefing.objective
drone.take_off(briefing.altitude - drone.position[2])
while not drone.state.crashed:
    angle = math.atan2(drone.position[1] - y, drone.position[0] - x)
    ahead = (x + 55 * math.cos(angle + 0.3), y + 55 * math.sin(angle + 0.3), briefing.altitude)
    drone.command(GoTo(ahead, heading=angle + math.pi))
    # The summary keeps a task for a few seconds after its end, which gives the charge time to fall.
    asked = [task["details"].get("target") for task in drone.tasks()["tasks"]]
    for seen in drone.read("sight").value:
        if seen["health"] and seen["id"] not in asked:
            details = {"target": seen["id"], "rank": seen["rank"], "position": seen["position"]}
            drone.tasks("request", kind="strike", details=details, timeout=90)
    drone.wait(0.5)
