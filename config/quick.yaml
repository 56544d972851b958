# The whole chain on the default data, with two small models and a small battery.
models:
  - {name: les_houches, form: les_houches}
  - {name: herapdf, form: herapdf}

sampler: {live_points: 150}
closure: {realisations: 4}
bands: {draws: 300, q: [100]}
lhapdf: {replicas: 20}
