"""Tables, figures and the page, in every format that a report has."""
