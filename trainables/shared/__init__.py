"""What all three packages share: errors, text, writing files, hardware and earlier formats."""
