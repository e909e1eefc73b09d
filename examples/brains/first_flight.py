"""A first flight:  digital-battle play --brain script:examples/brains/first_flight.py"""

from digital_battle.game import connect

drone = connect()
drone.take_off(15)
for leg in [(20, 0, 0), (0, 20, 0), (-20, 0, 0), (0, -20, 0)]:
    drone.go_to(drone.position + leg)
    print(f"{drone.time:4.1f} s: {drone.read('range-finder').distance:.1f} m above what is below")
drone.land()
