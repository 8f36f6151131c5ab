"""The operators of a PyTorch step: their times in place, as tasks, and replaced."""
