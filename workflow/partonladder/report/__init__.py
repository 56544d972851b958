"""The report: `page` fills the templates with what `sections` draws from a run's `results`."""
