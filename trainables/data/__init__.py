"""From files and named data sets to problems."""

FROM_PYTHON = "python:"  # starts the name by which a config knows data that is in memory
