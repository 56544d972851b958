"""The words that end a run."""

from .formats import short_ladder
from .messages.message import FAILURES, THEORY, VERDICT, by_topic
from .messages.verdict import BAND, PREFERRED, UNSEEN
from .reader import Results


def in_words(results: Results) -> str:
    """The ladder, the test on unseen data, the winner, the band's coverage, and any failures."""
    lines = ["", short_ladder(results.table("ladder")).to_string(index=False), ""]
    verdict = by_topic(results.messages, VERDICT)
    topics = (UNSEEN, PREFERRED, BAND)
    lines += [message.text for topic in topics for message in verdict.get(topic, [])]
    for question, answer in by_topic(results.messages, THEORY).items():
        lines += ["", question, *(message.text for message in answer)]
    for model, failures in by_topic(results.messages, FAILURES).items():
        lines += [f"FAILED {model}: {failure.text}" for failure in failures]
    return "\n".join(lines)
