"""The one kind of sentence for the reader. The terminal and the report both show these."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from ...files import read_json, write_json

MESSAGES = "messages.json"
MOST_NAMED = 4

# The sections. Each heading of the works to cite is one too.
SUMMARY = "summary"
FITTED = "fitted"
VERDICT = "verdict"
THEORY = "theory"
FAILURES = "failures"
TO_CITE = ("Data", "Theory", "Forms and protons", "Methods")


@dataclass(frozen=True)
class Message:
    """A sentence or two."""

    section: str
    topic: str  # the question that it answers, or the model or thing that it is about
    text: str
    alarm: bool = False  # not all is well with its topic


def by_topic(messages: Iterable[Message], section: str) -> dict[str, list[Message]]:
    """Those of one section, in their order."""
    topics: dict[str, list[Message]] = {}
    for message in messages:
        if message.section == section:
            topics.setdefault(message.topic, []).append(message)
    return topics


def write_messages(path: Path, messages: Iterable[Message]) -> None:
    """As JSON, atomically."""
    write_json(path, {"messages": [asdict(message) for message in messages]})


def read_messages(path: Path) -> list[Message]:
    """Refuses a damaged file."""
    return [Message(**fields) for fields in read_json(path)["messages"]]


def counted(number: int, thing: str) -> str:
    """Such as "1 point" or "3,258 points"."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = MOST_NAMED) -> str:
    """The first few, and how many more there are."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"
