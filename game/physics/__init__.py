"""Rigid bodies: free ones in a Numba batch, and islands of touching ones in Bullet."""
