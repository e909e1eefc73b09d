"""Brains that speak to ground stations and autopilots: `mavlink`, `ardupilot` and `px4`."""
