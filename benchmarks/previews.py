"""A preview of the manual's example form, against a whole run of it alone."""

import resource
from pathlib import Path

from documents import blocks
from toys import default_config, partonladder, write_config

from .problems import header, row

FORM = "my_form.py:Simple"


def cpu_seconds(*words):
    """Of the command, and of every job that it starts."""

    def so_far():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = so_far()
    partonladder(Path.cwd(), *words)
    return so_far() - before


def against_a_run(_):
    """On the default data. Neither the first preview nor the run finds any table made."""
    Path("my_form.py").write_text(blocks("docs/forms.md", "python")[0])
    write_config(Path.cwd(), default_config(models=[{"form": FORM}]))
    seconds = {
        "first preview": cpu_seconds("preview", FORM),
        "next preview": cpu_seconds("preview", FORM),
        "run": cpu_seconds("run", "--cores", 1),
    }
    header("command", "CPU s", "over the run's")
    for name, taken in seconds.items():
        row(name, f"{taken:.1f}", f"{taken / seconds['run']:.3f}")
