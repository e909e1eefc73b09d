"""Hosts, clients and the lobby between them."""
