"""Tables, figures and the report, from the summary's plain data."""
