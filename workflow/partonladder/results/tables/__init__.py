"""The published tables. docs/outputs.md describes their columns."""

# Those of every run. The first four are always written, and the others if they have rows.
TABLES = (
    *("ladder", "certificates", "bands", "audit", "calibration"),
    *("pairs", "directions", "shrinkage", "inclusion", "reductions", "parameters"),
    *("derived", "prior_bands", "comparison", "predictions", "datasets"),
    *("foreign_truths", "foreign_truths_each"),
    *("tolerance", "held_out", "nuisances", "outliers", "sensitivities"),
    *("theories", "theory_parameters"),
    "hessian_loss",
)
