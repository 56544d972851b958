"""Where results and the workflow's own files are. A name in braces is a rule's wildcard."""

from pathlib import Path

RESULTS = Path("results")
MANIFEST = RESULTS / "manifest.json"
ARCHIVE = RESULTS / "archive.tar.gz"
STUDY_FILES = {
    "refit": ("refits.csv", "refits_ladder.csv", "refits.yaml"),
    "tension": ("tension.csv",),
    "methods": ("methods.csv", "methods_bands.csv", "methods.pdf", "methods.png"),
    "future": ("future.csv", "future.pdf", "future.png"),
    "forecast": ("forecast.csv", "forecast_models.csv", "forecast_data"),
}

STORE = "results/store"
LOGS = STORE + "/logs"
RECEIPTS = STORE + "/receipts"

# What all models share.
DATA = STORE + "/data/{data}.h5"
THEORY = STORE + "/theory/{theory}.h5"
T0 = STORE + "/problem/{problem}.h5"
TOLERANCE = STORE + "/problem/tolerance-{tolerance}.h5"  # a future test has one of its own
POSITIVITY = STORE + "/positivity/{positivity}.h5"

# What the models of one theory share, beside tables of their own at THEORY.
COUPLING = STORE + "/coupling/{coupling}.h5"
COUPLING_CHECK = STORE + "/coupling/check-{coupling}.h5"
VARIED_T0 = STORE + "/problem/varied-{varied}.h5"

# One model. A path without a suffix is a folder of fits, as many as its job needed.
MODEL = STORE + "/models/{model}/{key}"
COMPILED = MODEL + "/compiled"
TUNING = MODEL + "/tuning.json"
PILOTS = MODEL + "/pilots"
L0 = MODEL + "/l0.json"
L0_FITS = MODEL + "/l0"
L1_FITS = MODEL + "/l1-{truth}-{first}-{last}"
COVERAGE = MODEL + "/coverage-{certificate}.json"
L1_CONFIRMATION = MODEL + "/confirmation-{certificate}"
CERTIFICATE = MODEL + "/certificate-{certificate}.json"
MODES = MODEL + "/modes-{fit}.h5"
REAL_RUN = MODEL + "/real-{run}-{fit}.h5"
HEALTH = MODEL + "/health-{health}.json"
MERGED_FIT = MODEL + "/fit-{health}.h5"
FURTHER_RUNS = MODEL + "/runs-{health}"
EXPLANATION = MODEL + "/explanation-{analysis}.json"
POSTERIOR = MODEL + "/posterior-{analysis}.h5"
FOREIGN_FITS = MODEL + "/foreign-{truths}"
REFIT_MEANS = MODEL + "/means-{fit}-{alpha_s_step}.h5"  # at a lower and a higher αs
FORESEEN = MODEL + "/foreseen-{analysis}.h5"
STANDARD_FITS = MODEL + "/methods-{methods}"

# All models together.
LADDER = STORE + "/ladder/{ladder}.json"
TABLES = STORE + "/tables/{tables}"  # a results folder, without the report and the exports
REPORT = STORE + "/report/{report}"
TRUTHS = STORE + "/truths/{truths}.h5"
PROMOTIONS = STORE + "/promotions/{promotions}.json"

# The published files have fixed names, so their receipts carry the key.
PUBLISHED = RECEIPTS + "/{rule}.{publish}.json"


def bundle() -> Path:
    """The folder with the Snakefile: inside the package if it came from a wheel."""
    package = Path(__file__).resolve().parent.parent
    return package / "bundle" if (package / "bundle").exists() else package.parent.parent


def base_config() -> Path:
    """The working directory's config, or else the shipped one."""
    own = Path("config/config.yaml")
    return own if own.exists() else bundle() / own
