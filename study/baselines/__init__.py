"""The count-based baselines of the paper's table. docs/baselines.md defines them."""
