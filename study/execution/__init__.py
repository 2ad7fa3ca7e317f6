"""Running the fits with Ray Tune and Ray Train."""
