"""Users' FK tables through their provider, for points that are in no file."""

from partonladder.config import DatasetConfig
from partonladder.theory.providers.interface import Request
from partonladder.theory.providers.tables.provider import Tables
from partonladder.theory.settings import Settings


def entry_of(points, paths, **keys):
    """That of a user's table with these points, which is never read."""
    keys |= {"table": "t.csv", "observable": points.observable, "fk": list(map(str, paths))}
    return DatasetConfig(name=points.name or "t", **keys)


def check_tables(points, paths, settings=None, **keys):
    return Tables(None).review(
        [Request(entry_of(points, paths, **keys), points)], settings or Settings()
    )


def observable_of(points, paths, q0=1.65, **keys):
    request = Request(entry_of(points, paths, **keys), points)
    return Tables(None).observables([request], Settings(q0))[0]
