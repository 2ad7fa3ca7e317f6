"""The measures, as pure functions over arrays."""
