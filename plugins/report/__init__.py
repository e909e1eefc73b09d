"""Turns traces into findings, a web page, tables and predictions. `command.py` is the way in."""
