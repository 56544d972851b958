"""What a job read and wrote. The next run holds the files against it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import file_digest, read_json
from ..records import JsonRecord


@dataclass(frozen=True)
class Receipt(JsonRecord):
    """Paths are relative to the results folder."""

    rule: str
    key: str  # its model's, if it has one
    inputs: list[str]
    outputs: dict[str, dict[str, str]]  # for each output, the digest of each file in it
    cpu_seconds: float
    crash: str = ""
    skipped_under: str = ""  # the certificate's key, if a verdict spared the model this job

    def altered(self, results: Path, output: str) -> bool:
        """Is one of this output's files missing, cut or edited?"""
        files = {results / name: content for name, content in self.outputs[output].items()}
        return not all(p.is_file() and file_digest(p) == content for p, content in files.items())


def digests_in(path: Path, relative_to: Path) -> dict[str, str]:
    """Of a file, or of every file in a folder."""
    files = filter(Path.is_file, (path, *sorted(path.rglob("*"))))
    return {str(file.relative_to(relative_to)): file_digest(file) for file in files}


def listed_files(receipt: Path) -> dict[str, str]:
    """The digests of a receipt's files. A damaged one lists none."""
    try:
        outputs = read_json(receipt)["outputs"].values()
    except (OSError, InputError):
        return {}
    files = {name: digest for output in outputs for name, digest in output.items()}
    outside = [name for name in files if Path(name).is_absolute() or ".." in Path(name).parts]
    return {} if outside else files


def remove(path: Path) -> None:
    """A file or a folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
