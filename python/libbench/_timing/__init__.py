"""Measuring, in this process and as a registered benchmark."""
