# The default ladder. README.md in this folder lists every key.
seed: 1

datasets:
  - {nnpdf: SLAC_NC_NOTFIXED_P_EM-F2, variant: legacy_dw}
  - {nnpdf: SLAC_NC_NOTFIXED_D_EM-F2, variant: legacy_dw}
  - {nnpdf: BCDMS_NC_NOTFIXED_P_EM-F2, variant: legacy_dw}
  - {nnpdf: BCDMS_NC_NOTFIXED_D_EM-F2, variant: legacy_dw}

cuts: {q2_min: 3.49, w2_min: 12.5}  # GeV²

# Multiplicative uncertainties scale with this form's best fit, for every model alike.
t0: {form: herapdf}

# Change a prior with, for example, prior: {uv_delta: [0.3, 1.0], "uv_a*": {normal: [0, 0.5]}}.
models:
  # The average: gaussian_process, herapdf_free and abmp_free. Each of their flavours has a smooth
  # random factor, so that the band holds a real proton. docs/forms.md spells them out.
  - flexible
  # Rigid forms are ranked, but their bands are too narrow to average. They keep the errors as
  # stated, so that their χ² can be held against published ones.
  - {name: les_houches, form: les_houches, weight: 0, theory: &stated {tolerance: 1}}
  - {name: herapdf, form: herapdf, weight: 0, theory: *stated}
  - {name: grid, form: grid, weight: 0, theory: *stated}
  - {name: msht20, form: msht20, weight: 0, theory: *stated}
  - {name: msht20, form: msht20, order: [2, 4], weight: 0, theory: *stated}  # msht20_order2 and msht20_order4

sampler: {live_points: 400, steps: auto}

closure: {realisations: 8}
