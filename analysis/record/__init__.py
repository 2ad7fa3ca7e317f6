"""Reading study folders and tables of scores."""
