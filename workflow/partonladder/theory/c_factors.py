"""C-factor files: one factor on the prediction for each point before cuts."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..config.text import text_lines
from ..data.dataset import Dataset
from ..data.matrix import number_rows
from ..errors import InputError

# How the heading of a column of kinematics starts.
KINEMATIC_HEADING = re.compile(
    r"\W*(abs_?)?(x|y|eta|η|rap(idity)?|p_?t|e_?t|q\^?2?|m(ass)?|bin|row|index|point|lo(w|wer)?|min)"
    r"(_?(min|lo|low|lower|mid))?(?![a-z])",
    re.IGNORECASE,
)
# A second column is the factor's uncertainty. From this size on, it is more likely the factor.
LARGEST_UNCERTAINTY = 0.5
LARGEST_FILE_MB = 5  # 250 bytes for each point of the largest dataset


def _read_rows(path: Path) -> tuple[list[np.ndarray], list[str] | None]:
    """The rows of numbers, and the lines above them; None for those if the header is NNPDF's.

    That header lies between two lines of asterisks.
    """
    lines = list(text_lines(path, LARGEST_FILE_MB))
    start = max((i + 1 for i, line in enumerate(lines) if line.startswith("***")), default=0)
    numbered = list(enumerate(lines, 1))[start:]
    for number, line in numbered:
        if re.fullmatch(r"[-+]?\d+,\d[-+\deE,]*", line.partition("#")[0].strip()):
            raise InputError(
                f"{path}, line {number}: the comma in {line.strip()[:40]!r} could be a decimal"
                " mark or part two columns. Use decimal points"
            )
    rows = dict(number_rows(path, numbered, remarks=True))
    width = max(map(len, rows.values()), default=0)
    for number, row in rows.items():
        starts_with_separator = re.match(r"[\s,;|]", lines[number - 1])
        if len(row) < width and starts_with_separator:
            raise InputError(f"{path}, line {number}: a number is missing, perhaps the factor")
    return list(rows.values()), None if start else lines[: min(rows, default=1) - 1]


def _first_column_is_an_index(rows: list[np.ndarray]) -> bool:
    """Row numbers taken as factors would multiply the predictions by 1, 2, 3 and so on."""
    first = np.array([row[0] for row in rows])
    are_distinct_integers = (first == first.round()).all() and len(set(first)) == len(first)
    if not are_distinct_integers:
        return False
    are_consecutive = bool(first.min() in (0, 1) and (np.diff(np.sort(first)) == 1).all())
    second = [row[1] for row in rows if len(row) > 1]
    if not second:
        return are_consecutive and len(rows) > 2
    # A second column is the factor's uncertainty, which is small. Near 1, it is the factor itself.
    second_is_the_factor = 0.5 < float(np.median(second)) < 2
    return second_is_the_factor or (are_consecutive and len(rows) > 1)


def _why_not_the_factor(rows: list[np.ndarray], titles: list[str] | None) -> str | None:
    """Words for what shows that the first column is something else, such as the bins' edges."""
    if _first_column_is_an_index(rows):
        return "its first column counts the rows"
    width = max(map(len, rows))
    if width > 2:
        return f"it has {width} columns of numbers, so the first may be a bin's edge"
    if titles is None or width == 1:
        return None
    heading = next((line for line in reversed(titles) if line.strip()), "")
    if len(re.split(r"[\s,;|]+", heading.strip("# \t"))) == 2 and KINEMATIC_HEADING.match(heading):
        return f"its columns are headed {heading.strip()!r}"
    pairs = [row for row in rows if len(row) == 2 and row.any()]
    factor, error = np.median(np.abs(pairs), axis=0) if pairs else (1, 0)
    if error >= LARGEST_UNCERTAINTY * min(1, factor):
        return f"its second column, of about {error:.3g}, is too large to be an uncertainty"
    return None


def read_c_factor(path: Path, size: int) -> np.ndarray:
    """The first number of each row, for `size` points before cuts."""
    rows, titles = _read_rows(path)
    factors = np.array([row[0] for row in rows])
    if len(factors) != size:
        raise InputError(
            f"{path} needs {size} finite factors, one per uncut point; it has {len(factors)}"
        )
    if not np.isfinite(factors).all():
        raise InputError(
            f"{path}: the factor in row {np.isfinite(factors).argmin() + 1} is not finite"
        )
    if reason := _why_not_the_factor(rows, titles):
        raise InputError(
            f"{path}: {reason}. A row must start with the factor, and only the factor's absolute"
            " uncertainty may follow"
        )
    return factors


def product_of(paths: Sequence[Path], needed: np.ndarray) -> np.ndarray:
    """That of one table's factors, at the bins in the mask `needed`.

    NNPDF's files have zeros at bins that are cut.
    """
    product = np.ones(len(needed))
    for path in paths:
        product *= read_c_factor(path, len(needed))
    return np.asarray(product[needed])


def kept_factors(path: Path, dataset: Dataset) -> np.ndarray:
    """The factors of the points that pass the cuts. NNPDF's files have zeros at the others."""
    factors = read_c_factor(path, len(dataset.kept))[dataset.kept]
    if not factors.all():
        point = int(np.argmin(factors != 0))
        row = np.flatnonzero(dataset.kept)[point]
        raise InputError(
            f"{path}: the factor in row {row + 1} is zero, but the"
            f" cuts keep {dataset.point_names()[point]} of dataset {dataset.name}"
        )
    for axis in ("x", "q2"):
        if len(factors) > 1 and np.allclose(factors, getattr(dataset, axis), rtol=5e-3):
            raise InputError(
                f"{path}: its first column is the points' {axis}, but must be the factor"
            )
    return factors
