"""Grids and FK tables in files: those that `fk` lists, or that lie in `theory.tables`."""
