"""The machines that a study runs on, and the Ray that joins them."""
