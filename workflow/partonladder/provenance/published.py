"""The files under fixed names all belong to one config: the one that the manifest holds."""

from ..results.findings import Findings
from . import layout
from .receipt import remove
from .store import Store


def is_published(store: Store, rule: str = "publish") -> bool:
    """Are this rule's fixed names this config's?"""
    return store.file(layout.PUBLISHED, rule=rule).exists()


def withdraw_archive(store: Store) -> None:
    """It would lack what is being published."""
    store.file(layout.PUBLISHED, rule="archive").unlink(missing_ok=True)
    store.on_disk(layout.ARCHIVE).unlink(missing_ok=True)


def withdraw_other_configs(store: Store) -> None:
    """Their fits stay in the store, from which any table is made again in seconds."""
    withdraw_archive(store)
    for rule in ("publish", "verdict", "archive", *layout.STUDY_FILES):
        own = store.file(layout.PUBLISHED, rule=rule)
        for receipt in set(own.parent.glob(f"{rule}.*.json")) - {own}:
            receipt.unlink()
    stale = [f"{table}.csv" for table in layout.TABLES]
    for study, files in layout.STUDY_FILES.items():
        if not is_published(store, study):
            stale += files
    for name in stale:
        remove(store.results / name)


def closing_words(store: Store) -> str:
    """What a run prints at its end: the ladder, if the tables are this config's."""
    if not is_published(store):
        earlier = store.on_disk(layout.MANIFEST).exists()
        return f"The tables in {store.results}/ are from an earlier config." if earlier else ""
    where = f"Results are in {store.results}/. Start with {store.results / 'report.html'}.\n"
    ladder, average, audit = map(store.file, (layout.LADDER, layout.AVERAGE, layout.AUDIT))
    measured = store.plan.config.foreign_truths.realisations
    foreign = [store.file(layout.FOREIGN_COVERAGE)] if measured else []
    try:
        findings = Findings.read(ladder, average, audit, foreign)
    except OSError:  # a store may be thinned out after publishing
        return where
    return findings.in_words() + "\n" + where
