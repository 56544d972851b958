"""The Gaussian likelihood of a model, ln L = -χ²/2, as a function of standard normal z."""
