"""Gin presets, one file per method."""
