"""The published tables. docs/outputs.md describes their columns."""
