# The whole chain on the default data, with two small models and few closure fits.
# They are two of the default's rigid rungs, with the errors as stated like those.
# So it ends with a warning that their band is too narrow.
models:
  - {name: les_houches, form: les_houches}
  - {name: herapdf, form: herapdf}

theory: {tolerance: 1}
sampler: {live_points: 150}
closure: {realisations: 4}
foreign_truths: {realisations: 6}
bands: {draws: 300, q: [100]}
lhapdf: {replicas: 20, alpha_s_step: 0}
