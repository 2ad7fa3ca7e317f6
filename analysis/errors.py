"""The error for a user's mistake. Any other exception is a fault of ours, and keeps its traceback."""


class ResultsError(ValueError):
    """A study folder or a table of scores cannot be used as asked. The message names the file, row or key."""
