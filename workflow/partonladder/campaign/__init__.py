"""From a config to stored results: what to compute, under which key, and each stage's work."""
