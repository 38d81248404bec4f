"""Sweeps: the space of settings, which to try next, and the record of what was tried. None of it needs Ray."""
