"""Files under fixed names, in a folder that the user writes into too.

For each step, a record in the folder lists the files that it wrote, with their digests. Only those
are ever replaced or removed.
"""

import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..errors import InputError
from ..files import atomic, file_digest, write_json
from . import layout
from .receipt import digests_in, listed_files

RECORDS = ".published"
STORE = Path(layout.STORE).relative_to(layout.RESULTS)
RECEIPTS = Path(layout.RECEIPTS).relative_to(layout.RESULTS)
EDITED = STORE / "edited"

log = logging.getLogger("partonladder")


def remove_empty_folders(folder: Path, removed: Path) -> None:
    """Those inside the folder that held a file which is now removed."""
    for parent in removed.parents[:-1]:
        with suppress(OSError):  # it holds something else
            (folder / parent).rmdir()


class OwnedFiles:
    """Names are relative to the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_step: dict[str, dict[str, str]] = {}
        # The receipts say the same as the records, but go with the store, or before a rerun.
        for path in (*self.receipts(), *sorted((folder / RECORDS).glob("*.json"))):
            self.by_step.setdefault(path.name.partition(".")[0], {}).update(listed_files(path))

    def receipts(self) -> list[Path]:
        """Those of the steps that publish, of any config."""
        with_one_key = (self.folder / RECEIPTS).glob(f"*.{'?' * 16}.json")
        return [
            path
            for path in sorted(with_one_key)
            if path.name.count(".") == 2
            and not any(Path(name).is_relative_to(STORE) for name in listed_files(path))
        ]

    @property
    def digests(self) -> dict[str, str]:
        """Of every file, as it was written."""
        return {name: digest for files in self.by_step.values() for name, digest in files.items()}

    def refuse_to_overwrite(self, names: Iterable[str]) -> None:
        """Is something of the user's where one of these files must go, or one of its folders?"""
        owned = self.digests
        in_the_way = []
        for name in names:
            path = self.folder / name
            folders = [self.folder / parent for parent in Path(name).parents]
            in_the_way += [f for f in folders if os.path.lexists(f) and not f.is_dir()]
            if path.is_dir() or (os.path.lexists(path) and name not in owned):
                in_the_way.append(path)
        if in_the_way:
            first, *others = dict.fromkeys(in_the_way)
            more = f" The same goes for {len(others)} more in {self.folder}/." if others else ""
            raise InputError(
                f"{first} is in the way, and there is no record that partonladder wrote it.{more}"
                " Move what is in the way, and run again"
            )

    def refuse_as_inputs(self, inputs: Iterable[str | Path]) -> None:
        """By whatever path or link they are named. The store is the workflow's own too."""
        store = (self.folder / STORE).resolve()
        owned = {(self.folder / name).resolve() for name in self.digests}
        for name in inputs:
            path = Path(name).resolve()
            if path in owned or path.is_relative_to(store):
                raise InputError(
                    f"the input {name} is one of the results in {self.folder}/, which are replaced"
                    f" when an input changes. Copy it, or its folder, out of {self.folder}/, and"
                    " name the copy"
                )

    def replace(self, step: str, finished: Path) -> None:
        """Move every file of the folder `finished` into place, and remove the step's others."""
        new = digests_in(finished, finished)
        self.refuse_to_overwrite(new)
        old = self.by_step.get(step, {})
        for name in filter(self._is_edited, sorted(new.keys() & self.digests.keys())):
            self._keep_a_copy(name)
        # Both are on record while the files move, so that a kill leaves none without an owner.
        self._record(step, new | old)
        for name in new:
            with atomic(self.folder / name) as beside:
                shutil.move(finished / name, beside)  # it may come from another disk
        self._remove(old.keys() - new.keys())
        self._record(step, new)

    def withdraw(self, step: str) -> None:
        """Remove the step's files."""
        self._remove(self.by_step.get(step, {}))
        self._record_of(step).unlink(missing_ok=True)
        self.by_step.pop(step, None)

    def _record_of(self, step: str) -> Path:
        return self.folder / RECORDS / f"{step}.json"

    def _record(self, step: str, files: dict[str, str]) -> None:
        write_json(self._record_of(step), {"outputs": {step: files}})
        self.by_step[step] = files

    def _is_edited(self, name: str) -> bool:
        written = [files.get(name) for files in self.by_step.values()]
        with suppress(FileNotFoundError, IsADirectoryError):
            return file_digest(self.folder / name) not in written
        return False

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            if self._is_edited(name):
                log.warning("Warning: %s is outdated, but is left since it was edited", path)
            elif path.is_file():
                path.unlink(missing_ok=True)  # two studies may both withdraw the archive
            remove_empty_folders(self.folder, Path(name))

    def _keep_a_copy(self, name: str) -> None:
        places = (self.folder / EDITED / str(number) / name for number in count(1))
        copy = next(place for place in places if not os.path.lexists(place))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(self.folder / name, copy)
        log.warning("Warning: %s was edited. That version is kept as %s", self.folder / name, copy)
