"""The words that end a run."""

from .formats import short_ladder
from .messages.message import FAILURES, SUMMARY, THEORY, VERDICT, by_topic
from .messages.verdict import BAND, PREFERRED
from .reader import Results


def in_words(results: Results) -> str:
    """The ladder, the verdict, what it rests on, and any failures."""
    lines = ["", short_ladder(results.table("ladder")).to_string(index=False), ""]
    verdict = by_topic(results.messages, VERDICT)
    lines += [
        f"{topic} {own[0].text}" for topic, own in by_topic(results.messages, SUMMARY).items()
    ]
    # The first sentence on the preference is in the summary.
    details = [*verdict.get(PREFERRED, [])[1:], *verdict.get(BAND, [])]
    lines += ["", *(message.text for message in details)]
    for question, answer in by_topic(results.messages, THEORY).items():
        lines += ["", question, *(message.text for message in answer)]
    for model, failures in by_topic(results.messages, FAILURES).items():
        lines += [f"FAILED {model}: {failure.text}" for failure in failures]
    return "\n".join(lines)
