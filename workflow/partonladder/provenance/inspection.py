"""Nothing damaged is trusted, and nothing passing is remembered.

Snakemake only asks whether a file exists. So before it looks, every stored result of the plan is
held against its receipt. A run removes those that fail, and Snakemake then makes them again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..files import DamagedError
from . import layout
from .receipt import Receipt
from .store import Store, keys_in


@dataclass(frozen=True)
class Finding:
    """A path that must go. The message is empty if that follows from another finding."""

    path: Path
    receipt: Path  # of the job that made it
    message: str = ""


def read_receipts(store: Store, current: set[str]) -> tuple[dict[Path, Receipt], list[Path]]:
    """The receipts under the `current` keys, and those of them that cannot be read."""
    receipts = {}
    unreadable = []
    for path in sorted(store.on_disk(layout.RECEIPTS).glob("*.json")):
        if keys_in(path.name) <= current:
            try:
                receipts[path] = Receipt.read(path)
            except DamagedError:
                unreadable.append(path)
    return receipts, unreadable


def _is_published(receipt: Receipt) -> bool:
    return not any(output.startswith("store/") for output in receipt.outputs)


def _withdrawn(store: Store, path: Path, receipt: Receipt) -> list[Finding]:
    """The user's published files stay until the job that lost its receipt replaces them."""
    outputs = [] if _is_published(receipt) else list(receipt.outputs)
    return [*(Finding(store.results / output, path) for output in outputs), Finding(path, path)]


def _after_crashes(store: Store, receipts: dict[Path, Receipt]) -> Iterator[Finding]:
    """A crash may have had a passing cause. What was built on it goes too, and goes first."""
    tainted = {path: receipt for path, receipt in receipts.items() if receipt.crash}
    while True:
        outputs = {output for receipt in tainted.values() for output in receipt.outputs}
        more = {p: r for p, r in receipts.items() if p not in tainted and outputs & set(r.inputs)}
        if not more:
            break
        tainted |= more
    for path, receipt in reversed(tainted.items()):
        yield from _withdrawn(store, path, receipt)


def _damage(store: Store, path: Path, receipt: Receipt) -> Iterator[Finding]:
    for output in receipt.outputs:
        place = store.results / output
        if _is_published(receipt) and receipt.altered(store.results, output):
            yield Finding(path, path, f"{place} is not as it was published")
            return
        if place.exists() and receipt.altered(store.results, output):
            yield Finding(place, path, f"{place} is damaged")


def _without_receipt(store: Store, path: Path, receipts: dict[Path, Receipt]) -> Iterator[Finding]:
    """Whatever an unreadable receipt may have vouched for."""
    vouched = {store.results / output for r in receipts.values() for output in r.outputs}
    records = {store.on_disk(layout.LOGS), store.on_disk(layout.RECEIPTS)}
    for place in store.contents():
        same_keys = keys_in(place.relative_to(store.results)) == keys_in(path.name)
        if same_keys and place not in vouched and place.parent not in records:
            yield Finding(place, path)
    yield Finding(path, path, f"{path} is damaged")


def inspect(store: Store) -> list[str]:
    """Tells the store what it must not trust, and returns the damage in words. No file changes."""
    current = store.keys()
    receipts, unreadable = read_receipts(store, current)
    findings = list(_after_crashes(store, receipts))
    for path, receipt in receipts.items():
        if receipt.skipped_under and receipt.skipped_under not in current:
            findings += _withdrawn(store, path, receipt)  # a new certificate may decide otherwise
        else:
            findings += _damage(store, path, receipt)
    for path in unreadable:
        findings += _without_receipt(store, path, receipts)
    store.untrusted = {finding.path: finding.receipt for finding in findings}
    return [finding.message for finding in findings if finding.message]
