"""Quicker ways to the same result. Each is tested against the plain one."""
