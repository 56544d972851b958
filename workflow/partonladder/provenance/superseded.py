"""What `clean` may remove: our own files in the store, if nothing needs them any more."""

import re
from contextlib import suppress
from pathlib import Path

from ..files import DamagedError, read_json
from . import layout
from .receipt import Receipt, listed_files
from .store import Store, keys_in

# What the workflow writes into the store, beside the files that a receipt lists.
UNLISTED = re.compile(
    r"logs/.+\.log|receipts/.+\.json|models/[^/]+/[^/]+/compiled/.+"
    r"|.+\.unfinished/.+|.+/\.snakemake_timestamp"
)


def _needed_keys(store: Store) -> set[str]:
    """Those of this config, and of the published tables."""
    needed = store.keys()
    with suppress(FileNotFoundError):
        needed |= set(read_json(store.on_disk(layout.MANIFEST))["keys"])
    # The refit study may choose its models after the manifest is written. Add all that it needed.
    receipts = []
    for path in store.on_disk(layout.RECEIPTS).glob("*.json"):
        with suppress(DamagedError):
            receipts.append(Receipt.read(path))
    made_by = {output: receipt for receipt in receipts for output in receipt.outputs}
    behind = [name for receipt in receipts if receipt.rule == "refit" for name in receipt.inputs]
    for name in behind:  # it grows
        needed |= keys_in(name)
        if receipt := made_by.pop(name, None):
            behind += receipt.inputs
    return needed


def superseded(store: Store) -> dict[Path, list[Path]]:
    """Each superseded result, or model's folder, with the files in it that the workflow wrote."""
    needed = _needed_keys(store)
    root = store.on_disk(layout.STORE)
    receipts = store.on_disk(layout.RECEIPTS).glob("*.json")
    listed = {store.results / name for receipt in receipts for name in listed_files(receipt)}

    def is_ours(file: Path) -> bool:
        return file in listed or bool(UNLISTED.fullmatch(str(file.relative_to(root))))

    whole = [path for path in sorted(root.glob("models/*/*")) if not keys_in(path.name) <= needed]
    parts = [path for path in store.contents() if path.parent not in whole]
    found = {
        path: [file for file in (path, *path.rglob("*")) if file.is_file() and is_ours(file)]
        for path in (*whole, *parts)
        if not keys_in(path.name) <= needed
    }
    # The receipts go last, so that a `clean` which is interrupted still knows what is ours.
    in_order = sorted(found, key=lambda path: path.parent == store.on_disk(layout.RECEIPTS))
    return {path: found[path] for path in in_order if found[path]}
