"""Drivers join endpoints to a network and a clock."""
