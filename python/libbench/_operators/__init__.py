"""The operators of a PyTorch step: their times in place, as tasks, and replaced."""

from .._frameworks import versions

versions.require("torch", "2.9", "watching operators")
