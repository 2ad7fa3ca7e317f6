"""What others have published: the paper's figures, and COPA's answer files."""
