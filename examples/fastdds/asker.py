"""Asks whoever is on the bus how far away a place is. `bidder.cpp` answers, and says how to run the two."""

from digital_battle.game import connect

drone = connect()
id = drone.tasks("request", kind="distance", details={"position": [30, 40]}, timeout=300)
while (task := next(task for task in drone.tasks()["tasks"] if task["id"] == id))["state"] not in ("done", "expired"):
    drone.wait(0.1)
print(f"{task['state']} by {task['holder']}: {task['result']}", flush=True)
for _ in range(30):  # Keep answering for a while, in case the holder has not heard that the task is closed.
    drone.wait(0.1)
    drone.tasks()
