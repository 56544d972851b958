# The run behind docs/results.md, on the default data.
models:
  - flexible
  # Rigid forms: ranked at the stated errors, but not averaged.
  - {name: les_houches, form: les_houches, weight: 0, theory: &stated {tolerance: 1}}
  - {name: herapdf, form: herapdf, weight: 0, theory: *stated}
  - {name: grid, form: grid, weight: 0, theory: *stated}
  - {name: bernstein, form: bernstein, weight: 0, theory: *stated}
  - {name: neural, form: neural, weight: 0, theory: *stated}
  - {name: msht20, form: msht20, weight: 0, theory: *stated}
  - {name: msht20, form: msht20, order: [2, 4], weight: 0, theory: *stated}
  - {name: msht20_wide3, form: msht20, prior: {"*_a?": {normal: [0, 0.51]}}, weight: 0, theory: *stated}
  - {name: msht20_wide6, form: msht20, prior: {"*_a?": {normal: [0, 1.02]}}, weight: 0, theory: *stated}

sampler: {live_points: 1200}
closure: {realisations: 50}
studies: {model: msht20}
