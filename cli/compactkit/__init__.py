"""Puts your rules and your own words back after a coding agent compacts its context."""

__version__ = "0.3.0"
