"""Predict the configured data from an LHAPDF set, with no fit."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..errors import InputError

HELP = "predict the configured data from an LHAPDF set, with no fit"

# Only a fit reads these, so they may be missing, or name forms that are not there.
WITHOUT_A_FIT = {
    "models": [{"form": "herapdf"}],
    "families": {},
    "studies": {},
    "bands": {},
    "lhapdf": {},
}
TABLES = ("points.csv", "datasets.csv")
RECEIPT = ".predict.json"  # the digests of the tables that it wrote


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", type=Path, help="the folder of an LHAPDF set")
    parser.add_argument("--configfile", type=Path, nargs="+", default=[], help="as given to a run")
    parser.add_argument(
        "--into", type=Path, default=Path("predictions"), help="the folder for the two tables"
    )


def _written_before(folder: Path) -> list[str]:
    from ..files import read_json

    return list(read_json(folder / RECEIPT)["tables"]) if (folder / RECEIPT).exists() else []


def _check_destination(folder: Path) -> None:
    """Only the unchanged tables of an earlier prediction may be replaced."""
    from ..files import file_digest
    from ..provenance.layout import MANIFEST

    if folder.exists() and not folder.is_dir():
        raise InputError(f"--into {folder} is not a folder")
    if (folder / MANIFEST.name).exists():
        raise InputError(f"--into {folder} holds a run's results, with a datasets.csv of its own")
    for path in (folder / name for name in TABLES):
        is_ours = path.is_file() and file_digest(path) in _written_before(folder)
        if path.is_symlink() or (path.exists() and not is_ours):
            raise InputError(
                f"{path} would be overwritten, and it is not as an earlier prediction left it."
                " Move it, or give another --into"
            )


def _write_tables(folder: Path, texts: list[str]) -> None:
    from ..files import digest, write_json, write_text

    _check_destination(folder)  # again, since the prediction may have taken minutes
    # First and with the old digests, so that an interruption leaves no table unaccounted for.
    digests = {*_written_before(folder), *(digest(text.encode()) for text in texts)}
    write_json(folder / RECEIPT, {"tables": sorted(digests)})
    for name, text in zip(TABLES, texts, strict=True):
        write_text(folder / name, text)


def execute(args: Namespace) -> int:
    # Here, since they would slow the start of every command.
    import pandas as pd

    from ..config import parse_config
    from ..config.files import read_files
    from ..data.load import load_datasets
    from ..provenance.layout import base_config
    from ..results.formats import as_csv
    from ..theory.build import build_theory, check_providers
    from ..theory.checks import check_coupling
    from ..theory.lhapdf_set import LhapdfSet
    from ..theory.origin import origins
    from ..theory.review import review
    from ..theory.settings import Settings
    from .prediction import Prediction, review_set, with_missing_orders

    config = parse_config(read_files([base_config(), *args.configfile]) | WITHOUT_A_FIT)
    settings = Settings.of(config.theory)
    _check_destination(args.into)
    check_providers(config)
    check_coupling(settings)
    published = LhapdfSet.open(args.set)
    theory_and_factors = pd.DataFrame(origins(config).values())
    datasets = load_datasets(config)
    warnings = review_set(published, datasets, settings)
    for warning in warnings + review(config, datasets):
        print(f"Warning: {warning}", file=sys.stderr)

    theory = build_theory(config, datasets)
    prediction = Prediction(datasets, theory.predict(published.at_q0(theory.x, settings)))
    if config.theory.scale_variations:
        prediction = with_missing_orders(prediction, config, published)
    points = prediction.points()
    by_dataset = prediction.by_dataset().join(theory_and_factors)
    _write_tables(args.into, [as_csv(points), as_csv(by_dataset)])

    print(by_dataset.to_string(index=False, float_format="%.3f"))
    print(f"χ²/N is {prediction.chi2_per_point():.3f} over all {len(points)} points.")
    if prediction.with_theory:
        lowered = prediction.with_theory.chi2_per_point()
        print(f"With the missing higher orders it is {lowered:.3f}.")
    print(f"The tables are in {args.into}.")
    return 0
