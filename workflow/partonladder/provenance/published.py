"""The files under fixed names all belong to one config: the one that the manifest holds."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..results.tables import TABLES
from . import layout
from .owned import OwnedFiles

if TYPE_CHECKING:  # every job imports this file, and few need a plan
    from .store import Store


def is_published(store: "Store", rule: str = "publish") -> bool:
    """Are this rule's fixed names this config's?"""
    return store.holds(store.file(layout.PUBLISHED, rule=rule))


def refuse_losses(store: "Store", config_files: Iterable[str | Path]) -> None:
    """Before any job: would publishing replace an input, or a file of the user's?

    The names of the figures, the fits and the LHAPDF sets are only checked once they are known.
    """
    owned = OwnedFiles(store.results)
    owned.refuse_as_inputs([*store.plan.inputs.files, *config_files])
    tables = [f"{table}.csv" for table in (*TABLES, "timings")]
    owned.refuse_to_overwrite([*tables, "report.html", "messages.json", layout.MANIFEST.name])


def publish(finished: Path, results: Path, receipt: Path) -> None:
    """Move a job's files into place, and withdraw what they outdate. The job writes its receipt.

    `publish` outdates the studies of other configs, whose fits stay in the store. Anything new
    outdates the archive.
    """
    rule, key, _ = receipt.name.split(".")
    owned = OwnedFiles(results)
    owned.refuse_to_overwrite(
        str(path.relative_to(finished)) for path in finished.rglob("*") if path.is_file()
    )
    receipts = {path: path.name.split(".")[:2] for path in owned.receipts()}
    outdated = {"archive"}
    if rule == "publish":
        current = {step for step, its_key in receipts.values() if its_key == key}
        outdated |= owned.by_step.keys() - current
    for step in sorted(outdated - {rule}):
        owned.withdraw(step)
    owned.replace(rule, finished)
    for path, (step, its_key) in receipts.items():
        if step in outdated or (rule == "publish" and its_key != key):
            path.unlink(missing_ok=True)


def closing_words(store: "Store") -> str:
    """What a run prints at its end: the ladder, if the tables are this config's."""
    from ..results.reader import Results
    from ..results.terminal import in_words

    if not is_published(store):
        earlier = store.on_disk(layout.MANIFEST).exists()
        return f"The tables in {store.results}/ are from an earlier config." if earlier else ""
    where = f"Results are in {store.results}/. Start with {store.results / 'report.html'}.\n"
    return in_words(Results(store.results)) + "\n" + where
