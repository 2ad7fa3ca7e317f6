"""From a recipe and problems to a trained scorer. Start reading at loop.py."""
