"""The observables that the built-in theory computes."""

LEAD = 82 / 208

# The share of protons in the target, for the numerator and any denominator.
PROTONS = {
    "f2_proton": (1.0,),
    "fl_proton": (1.0,),
    "f2_deuteron": (0.5,),
    "f2_deuteron_over_proton": (0.5, 1.0),
    "photon_exchange_proton": (1.0,),
    "nc_positron": (1.0,),
    "nc_electron": (1.0,),
    "cc_positron": (1.0,),
    "cc_electron": (1.0,),
    "neutrino_lead": (LEAD,),
    "antineutrino_lead": (LEAD,),
}
