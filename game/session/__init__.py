"""The game on top of `net`: what a host and a player each do in a session."""
