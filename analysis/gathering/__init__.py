"""From folders and files to evidence: loaded, measured, compared, and with its warnings."""
