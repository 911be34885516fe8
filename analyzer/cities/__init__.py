"""Suggesting cities from what people search for. See docs/cities.md."""
