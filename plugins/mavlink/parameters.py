"""The vehicle's parameters, under PX4's names, and the protocol that reads and sets them."""

from typing import NamedTuple

from .link import Message, mav
from .orders import within


class Parameter(NamedTuple):
    default: float
    low: float
    high: float


PARAMETERS = {
    "MIS_TAKEOFF_ALT": Parameter(2.5, 0.5, 500),
    "MPC_TKO_SPEED": Parameter(1.5, 0.2, 10),
    "MPC_XY_CRUISE": Parameter(5.0, 0.1, 30),
    "NAV_ACC_RAD": Parameter(1.0, 0.1, 200),
    "RTL_RETURN_ALT": Parameter(30.0, 0, 500),
    "COM_OF_LOSS_T": Parameter(1.0, 0.1, 60),
    "COM_RC_LOSS_T": Parameter(1.0, 0.1, 60),
}
_NAMES = list(PARAMETERS)


class Parameters(dict[str, float]):
    def __init__(self) -> None:
        super().__init__({name: parameter.default for name, parameter in PARAMETERS.items()})

    def named_in(self, message: Message) -> str | None:
        index = getattr(message, "param_index", -1)
        name = _NAMES[index] if 0 <= index < len(_NAMES) else message.param_id
        return name if name in self else None

    def set(self, name: str, value: float) -> None:
        self[name] = within(value, PARAMETERS[name].low, PARAMETERS[name].high, name)

    def report(self, name: str) -> Message:
        return mav.MAVLink_param_value_message(
            name.encode(), self[name], mav.MAV_PARAM_TYPE_REAL32, len(_NAMES), _NAMES.index(name)
        )
