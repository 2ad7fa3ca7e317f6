"""The report: its page, its files, and its top for a terminal."""
