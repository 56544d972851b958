"""Where results and the workflow's own files are."""

from pathlib import Path

RESULTS = Path("results")
STORE = RESULTS / "store"
MANIFEST = RESULTS / "manifest.json"
# The first four are always written; the others when they have rows.
TABLES = (
    *("ladder", "certificates", "bands", "audit"),
    *("pairs", "directions", "shrinkage", "inclusion", "reductions", "parameters"),
    *("derived", "prior_bands", "comparison", "predictions", "datasets"),
)


def bundle() -> Path:
    """The folder with the Snakefile: inside the package if it came from a wheel."""
    package = Path(__file__).resolve().parent.parent
    return package / "bundle" if (package / "bundle").exists() else package.parent.parent


def base_config() -> Path:
    """The working directory's config, or else the shipped one."""
    own = Path("config/config.yaml")
    return own if own.exists() else bundle() / own
