"""What a vehicle perceives. Each sensor measures only when it is read."""

from .ranging import warm_up
from .sensor import Sensor, Settings
from .suite import Sensors, check_sensors

__all__ = ["Sensor", "Sensors", "Settings", "check_sensors", "warm_up"]
