"""The dashboard and the JSON API, over the same reports as the command line."""
