"""What to run and where. The command is `python -m study.search`."""
