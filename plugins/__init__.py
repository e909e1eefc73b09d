"""One folder per link to the outside. No plugin imports another."""
