"""A model's posterior draws, and whatever follows from them: x·f, moments, luminosities."""
