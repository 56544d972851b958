"""The section on the theory: each question with its answer and its figure."""

from dataclasses import dataclass

from ..files import slug
from ..results.messages.message import THEORY, Message, by_topic
from ..results.messages.theory import QUESTIONS, WHICH_THEORY
from ..results.reader import Results
from .exhibits import Exhibits, Png
from .theory_figures import AS_INTERVALS, theories, theory_parameter

INTERVALS = "Medians, with 68% (thick) and 95% (thin) intervals."
BANDS = "Medians and 68% bands, averaged over the forms."


@dataclass(frozen=True)
class Question:
    """One that the config asks of the theory."""

    words: str
    answer: list[Message]
    figure: Png
    caption: str


def questions(results: Results, exhibits: Exhibits) -> list[Question]:
    """None if every model has the same theory, with no parameters."""
    subjects = {question: subject for subject, question in QUESTIONS.items()}
    asked = []
    for words, answer in by_topic(results.messages, THEORY).items():
        if words == WHICH_THEORY:
            name = "theories"
            axes = [theories(results)]
            caption = "Dots sum over the forms, and ticks are single forms. Grey is inconclusive."
        else:
            name = subjects[words]
            axes = theory_parameter(results, name)
            caption = INTERVALS if name in AS_INTERVALS else BANDS
        png = exhibits.figure(slug(name.replace(" ", "_")), axes)
        asked.append(Question(words, answer, png, caption))
    return asked
