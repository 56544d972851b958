# Which theory do the default data want? docs/theory.md explains each line.
# The forms are rigid and the runs small, so quote its answers but not its bands.
theory: {tolerance: 1}  # the errors as stated, so that no tolerance takes up what a theory explains

theories:
  standard: {}  # NNLO with αs = 0.118 and target-mass corrections. The others are held against it.
  alpha_s: &alpha_s {alpha_s: [0.105, 0.130]}
  twists: &twists {higher_twist: {nodes: [0.1, 0.3, 0.5, 0.7]}}
  alpha_s_twists: {<<: [*alpha_s, *twists]}
  deuteron: {deuteron: {nodes: [0.1, 0.3, 0.5, 0.7]}}
  no_target_mass: {target_mass: 0}
  nlo: {order: nlo}
  missing_orders: {scale_variations: true}
  error_scale: {error_scale: overall}

models:  # each under every theory: herapdf_standard, herapdf_alpha_s, ...
  - {form: herapdf}
  - {name: msht20_order2, form: msht20, order: 2}

sampler: {live_points: 200, search_draws: 200000}
closure: {realisations: 4}
foreign_truths: {realisations: 0}
bands: {draws: 1000, q: [100]}
lhapdf: {replicas: 20}
