"""From a command to the fits that it asks for, all checked before one runs."""
