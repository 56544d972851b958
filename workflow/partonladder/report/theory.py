"""The section on the theory: each question with its answer and its figure."""

from dataclasses import dataclass

from ..files import slug
from ..results.messages.theory import QUESTIONS, WHICH_THEORY, theory_answers
from .contents import Contents
from .exhibits import Exhibits, Png
from .theory_figures import AS_INTERVALS, theories, theory_parameter

INTERVALS = "Medians, with 68% (thick) and 95% (thin) intervals."
BANDS = "Medians and 68% bands, averaged over the forms."


@dataclass(frozen=True)
class Question:
    """One that the config asks of the theory."""

    words: str
    sentences: list[str]
    figure: Png
    caption: str


def questions(contents: Contents, exhibits: Exhibits) -> list[Question]:
    """None if every model has the same theory, with no parameters."""
    subjects = {question: subject for subject, question in QUESTIONS.items()}
    asked = []
    for words, sentences in theory_answers(contents.tables).items():
        if words == WHICH_THEORY:
            name = "theories"
            axes = [theories(contents)]
            caption = "Dots sum over the forms, and ticks are single forms. Grey is inconclusive."
        else:
            name = subjects[words]
            axes = theory_parameter(contents, name)
            caption = INTERVALS if name in AS_INTERVALS else BANDS
        png = exhibits.figure(slug(name.replace(" ", "_")), axes)
        asked.append(Question(words, sentences, png, caption))
    return asked
