"""Writing a study's folder, and working out from it what is left to do."""
