# αs from the data, with the tolerance and missing higher orders. It goes after a global config:
#   partonladder run --configfile config/global.yaml config/alpha-s.yaml
theory: {alpha_s: [0.110, 0.124], scale_variations: true}

# Only the coupling is wanted, so no band is tested and no set is written.
foreign_truths: {realisations: 0}
lhapdf: {replicas: 0}
