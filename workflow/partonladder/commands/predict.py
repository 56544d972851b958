"""Predict the configured data from an LHAPDF set, with no fit."""

import io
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
FILES = ("points.csv", "datasets.csv", "data_over_theory.pdf")
RECEIPT = ".predict.json"  # the digests of the files that it wrote


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("set", metavar="SET", type=Path, help="the folder of an LHAPDF set")
    parser.add_argument("--configfile", type=Path, nargs="+", default=[], help="as given to a run")
    parser.add_argument(
        "--into", type=Path, default=Path("predictions"), help="the folder for its files"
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
    for path in (folder / name for name in FILES):
        is_ours = path.is_file() and file_digest(path) in _written_before(folder)
        if path.is_symlink() or (path.exists() and not is_ours):
            raise InputError(
                f"{path} would be overwritten, and it is not as an earlier prediction left it."
                " Move it, or give another --into"
            )


def _write_files(folder: Path, contents: list[bytes]) -> None:
    from ..files import atomic, digest, write_json

    _check_destination(folder)  # again, since the prediction may have taken minutes
    # First and with the old digests, so that an interruption leaves no table unaccounted for.
    digests = {*_written_before(folder), *map(digest, contents)}
    write_json(folder / RECEIPT, {"tables": sorted(digests)})
    for name, content in zip(FILES, contents, strict=True):
        with atomic(folder / name) as beside:
            beside.write_bytes(content)


def execute(args: Namespace) -> int:
    # Here, since they would slow the start of every command.
    import pandas as pd

    from ..config import parse_config
    from ..config.files import read_files
    from ..data.load import load_datasets
    from ..provenance.layout import base_config
    from ..report.exhibits import figure_of
    from ..results.formats import as_csv
    from ..theory.build import build_theory, check_providers
    from ..theory.checks import check_coupling
    from ..theory.lhapdf_set import LhapdfSet
    from ..theory.origin import origins
    from ..theory.review import review
    from ..theory.settings import Settings
    from .prediction import chi2_per_point, confront_set, review_set, with_missing_orders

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

    found = confront_set(published, datasets, build_theory(config, datasets), settings)
    by_dataset = found.datasets.dropna(axis=1)
    totals = [
        f"χ²/N is {chi2_per_point(datasets, found.points):.3f} over all {len(found.points)} points."
    ]
    if config.theory.scale_variations:
        varied = with_missing_orders(datasets, config, published)
        each = [chi2_per_point([dataset], found.points) for dataset in varied]
        by_dataset = by_dataset.assign(chi2_per_point_with_theory=each)
        totals.append(
            f"With the missing higher orders it is {chi2_per_point(varied, found.points):.3f}."
        )
    by_dataset = by_dataset.join(theory_and_factors)
    figure = io.BytesIO()
    figure_of(found.plot()).savefig(figure, format="pdf", metadata={"CreationDate": None})
    tables = [as_csv(table).encode() for table in (found.points, by_dataset)]
    _write_files(args.into, [*tables, figure.getvalue()])

    print(by_dataset.to_string(index=False, float_format="%.3f"), *totals, sep="\n")
    if published.lack:
        print(f"There are no PDF errors, since {published.lack}.")
    print(f"The tables and the figure are in {args.into}.")
    return 0
