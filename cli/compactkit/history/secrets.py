"""Masks text that does not come from a session, such as the lines of a diff."""

from compactkit.masking import masked

__all__ = ["masked"]
