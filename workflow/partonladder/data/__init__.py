"""Measurements, their cuts and their covariance."""
