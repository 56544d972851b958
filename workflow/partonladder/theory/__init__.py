"""Predictions as linear maps (FK tables) of the PDFs at the input scale."""
