"""Every sentence and warning of a report."""
