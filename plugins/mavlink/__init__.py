"""Brains that speak to ground stations and autopilots: `mavlink`, `ardupilot` and `px4`."""

import os

from serial.tools.list_ports import comports

from ...game.diagnosis import Finding


def diagnose() -> Finding:
    """The USB serial ports that a flight controller could be on, and whether this user may open them."""
    ports = sorted(port for port in comports() if port.vid is not None)
    if not ports:
        return Finding("No USB serial port. Only hardware in the loop needs one.")
    found = ", ".join(f"{port.device} ({port.description})" for port in ports)
    locked = os.name == "posix" and [port.device for port in ports if not os.access(port.device, os.R_OK | os.W_OK)]
    remedy = (
        f"Join the group that owns {locked[0]} (Debian: adduser $USER dialout), and log in again." if locked else ""
    )
    return Finding(f"Serial ports: {found}.", remedy)
