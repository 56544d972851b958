"""Results as other programs read them: LHAPDF sets and the archive."""
