"""Foreign truths: would the band hold a proton that no averaged model made?"""
