"""Nested sampling in the coordinates of a map that straightens the posterior.

From the prior, a run spends its time compressing by 30 to 90 nats, down a thin and bent valley.
The map takes a standard normal onto that valley instead. Its draws are independent, and each has an
exact weight, whose mean is Z. dynesty then runs with that weight as its likelihood.
"""
