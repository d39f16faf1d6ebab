"""Whether a resource may be deleted or replaced, and the tokens that approve it."""

from .removal import Reason, Removal, Ruling, authorize, is_given

__all__ = ["Reason", "Removal", "Ruling", "authorize", "is_given"]
