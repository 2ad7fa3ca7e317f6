"""A study's settings, and where they come from."""
