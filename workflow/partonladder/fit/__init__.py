"""The fit to the real data, its health, and its second opinion."""
