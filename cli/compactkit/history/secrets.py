"""Masks text that does not come from a session, such as the lines of a diff."""

from compactkit.masking import masked

mask = masked

__all__ = ["mask", "masked"]
