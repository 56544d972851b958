# The run behind docs/results.md, on the default data.
models:
  - {name: les_houches, form: les_houches}
  - {name: herapdf, form: herapdf}
  - {name: grid, form: grid}
  - {name: bernstein, form: bernstein}
  - {name: neural, form: neural}
  - {name: msht20, form: msht20, family: chebyshev}
  - {name: msht20, form: msht20, order: [2, 4], family: chebyshev}
  - {name: msht20_wide3, form: msht20, prior: {"*_a?": {normal: [0, 0.51]}}, family: chebyshev}
  - {name: msht20_wide6, form: msht20, prior: {"*_a?": {normal: [0, 1.02]}}, family: chebyshev}

sampler: {live_points: 1200}
closure: {realisations: 50}
studies: {model: msht20}
