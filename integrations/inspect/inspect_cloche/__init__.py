"""The sandbox type "cloche", for Inspect AI."""

from .config import ClocheConfig, ClocheEnvironment
from .provider import ClocheSandboxEnvironment

__all__ = ["ClocheConfig", "ClocheEnvironment", "ClocheSandboxEnvironment"]
