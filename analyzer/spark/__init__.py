"""Matching cities on a Spark cluster. See docs/cities.md."""
