"""LHAPDF sets of a finished run. They come from its stored draws, so they need no fit."""

from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ..config import Lhapdf
from ..config.section import mistakes
from ..errors import InputError
from ..files import slug
from ..posterior.pdf import Pdf
from ..posterior.pdf_warnings import fault_of, silenced
from ..ranking.average import AVERAGE
from ..results.reader import Results
from .alpha_s import with_alpha_s, write_with_alpha_s
from .description import about, set_index
from .eigenvectors import eigenvectors, hessian_members
from .lhapdf import NoSet, theories_of, write_set
from .replicas import replica_members

DEFAULTS = Lhapdf()


def _new_folder(folder: Path | str, prefix: str, name: str) -> Path:
    try:
        Lhapdf(prefix=prefix)
    except ValidationError as error:
        raise InputError(mistakes(error)) from None
    path = Path(folder, f"{prefix}_{name}")
    for each in (path, with_alpha_s(path)):
        if each.exists():
            raise InputError(f"{each} exists already: remove it, or give another folder or prefix")
    return path


def _draws(results: Results, model: str) -> Pdf:
    with silenced():  # the set's description carries these warnings
        return results.pdf(model)


def _add_alpha_s(results: Results, pdf: Pdf, path: Path) -> None:
    if variations := results.alpha_s_variations:
        write_with_alpha_s(path, pdf, variations)


def write_lhapdf(
    results: Results,
    model: str,
    folder: Path | str,
    replicas: int = DEFAULTS.replicas,
    prefix: str = DEFAULTS.prefix,
) -> Path:
    """Write a ranked model, or "average", as a set of replicas. Returns the set's own folder."""
    pdf = _draws(results, model)
    path = _new_folder(folder, prefix, slug(model))
    if not 1 <= replicas <= (most := min(len(pdf.order), Lhapdf.MOST_MEMBERS)):
        raise InputError(f"replicas must be from 1 to {most}, but it is {replicas}")
    for name, posterior in zip(pdf.names, pdf.posteriors, strict=True):
        if not np.isfinite(posterior.xf).all():
            raise NoSet(fault_of(name, posterior))
    words = f"Member 0 is the mean of the others, which are {replicas} posterior draws."
    described = about(results, model, pdf, words, set_index(results, model, prefix))
    write_set(path, replica_members(pdf, replicas), "replicas", theories_of(pdf), described)
    if model == AVERAGE:
        _add_alpha_s(results, pdf, path)
    return path


def write_hessian_set(
    results: Results,
    folder: Path | str,
    most: int = DEFAULTS.eigenvectors,
    prefix: str = DEFAULTS.prefix,
) -> pd.DataFrame:
    """Write the average as at most so many eigenvectors. Returns hessian_loss.csv."""
    pdf = _draws(results, AVERAGE)
    path = _new_folder(folder, prefix, Lhapdf.HESSIAN)
    for fault in filter(None, map(fault_of, pdf.names, pdf.posteriors)):
        raise NoSet(fault)
    found = eigenvectors(pdf, most)
    words = (
        f"Member 0 is the mean of {len(pdf.order)} posterior draws, and the others are their"
        " principal components. Within the data's reach, a standard deviation falls short by at"
        f" most {found.worst_loss:.1%}."
    )
    index = set_index(results, AVERAGE, prefix, is_hessian=True)
    described = about(results, AVERAGE, pdf, words, index)
    write_set(path, hessian_members(pdf, found), "symmhessian", theories_of(pdf), described)
    _add_alpha_s(results, pdf, path)
    return found.loss
