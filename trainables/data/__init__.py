"""From files and named data sets to problems."""
