"""A finished run: its tables, its messages, and `Results`, which alone reads them."""
