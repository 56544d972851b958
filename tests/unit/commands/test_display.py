"""The display of `partonladder run`, fed with the events of an imagined run."""

import heapq
import io
import logging
import os
from collections import Counter
from pathlib import Path

import pytest
from rich.console import Console
from snakemake_interface_logger_plugins.common import LogEvent

from partonladder import cli
from partonladder.commands import closing, flags
from partonladder.commands.display import job_log
from partonladder.commands.display.narrator import Narrator
from partonladder.commands.display.screen import Screen, picture
from partonladder.commands.display.stages import EACH_MODEL, stage_of

FIRST = ["data", "theory", "problem"]
STEPS = list(EACH_MODEL)
LAST = ["ladder", "tables", "draw", "publish", "verdict"]


class Run:
    def __init__(self, models, folder=Path()):
        self.printed = io.StringIO()
        screen = Screen(self.printed, self.printed)
        self.progress = screen.progress
        self.narrator = Narrator(screen, folder, Path("run.log"))
        self.narrator.handleError = lambda record: pytest.fail(f"cannot follow {vars(record)}")
        self.keys = [f"k{number}" for number in range(models)]
        self.now = 0.0
        self.jobs = 0
        self.send(models={key: f"model {key}" for key in self.keys})
        counts = Counter(FIRST + STEPS * models + LAST)
        self.send(event=LogEvent.RUN_INFO, stats={**counts, "total": counts.total()})

    def send(self, **fields):
        defaults = {"created": self.now, "levelno": logging.INFO}
        self.narrator.handle(logging.makeLogRecord(defaults | fields))

    def start(self, rule, key=None, number=None, log=()):
        self.jobs += 1
        number = number or self.jobs
        wildcards = {"key": key, "model": "folder"} if key else {}
        self.send(
            event=LogEvent.JOB_INFO, jobid=number, rule_name=rule, wildcards=wildcards, log=log
        )
        return number

    def finish(self, number):
        self.send(event=LogEvent.JOB_FINISHED, job_id=number)

    def play(self, cores, slowness):
        """Every job in order, at this multiple of its typical time. Yields as each fit ends."""
        for rule in FIRST:
            self.alone(rule, slowness)
        ready = [(key, 0) for key in self.keys]
        busy = []
        while ready or busy:
            while ready and len(busy) < cores:
                key, step = ready.pop(0)
                end = self.now + slowness * stage_of(STEPS[step]).cost
                heapq.heappush(busy, (end, self.start(STEPS[step], key), key, step))
            self.now, number, key, step = heapq.heappop(busy)
            self.finish(number)
            if step + 1 < len(STEPS):
                ready.append((key, step + 1))
            yield
        for rule in LAST:
            self.alone(rule, slowness)

    def alone(self, rule, slowness):
        number = self.start(rule)
        self.now += slowness * stage_of(rule).cost
        self.finish(number)

    def picture(self, height=24):
        console = Console(file=io.StringIO(), width=80)
        console.print(picture(self.progress, self.now, height))
        return console.file.getvalue()


@pytest.mark.parametrize("models", [1, 6, 20, 50])
def test_the_plain_lines_are_few_however_many_models(models):
    run = Run(models)
    list(run.play(cores=2, slowness=1))
    assert 10 <= len(run.printed.getvalue().splitlines()) <= 51
    assert run.progress.fraction_done() == 1


@pytest.mark.parametrize(("cores", "slowness"), [(1, 1), (2, 30), (100, 0.5)])
def test_the_time_left_follows_the_cores_and_the_pace(cores, slowness):
    run = Run(models=6)
    assert run.progress.seconds_left(run.now) is None
    forecasts = [run.now + run.progress.seconds_left(run.now) for _ in run.play(cores, slowness)]
    assert forecasts == pytest.approx([run.now] * len(forecasts), rel=0.1)


def test_a_slow_model_does_not_set_the_pace_of_the_others():
    run = Run(models=6)
    for rule in FIRST:
        run.alone(rule, slowness=1)
    jobs = [(rule, key) for rule in STEPS[:2] for key in run.keys]
    jobs += [(rule, key) for key in run.keys for rule in STEPS[2:]]
    forecasts = []
    for rule, key in jobs:
        number = run.start(rule, key)
        run.now += stage_of(rule).cost * (50 if key == "k0" else 1)
        run.finish(number)
        forecasts.append(run.now + run.progress.seconds_left(run.now))
    end = run.now + sum(stage_of(rule).cost for rule in LAST)
    assert forecasts[1:] == pytest.approx([end] * len(forecasts[1:]), rel=0.01)


def test_a_checkpoint_may_add_jobs_of_unknown_models_and_rules():
    run = Run(models=1)
    list(run.play(cores=1, slowness=1))
    run.send(event=LogEvent.PROGRESS, total=run.progress.total + 5)
    run.start("new_step", "unlisted")
    assert run.progress.fraction_done() < 1
    assert run.progress.seconds_left(run.now) > 0
    assert "folder    new step" in run.picture()


def test_a_small_terminal_shows_the_busy_models():
    run = Run(models=20)
    run.start("fit", "k19")
    run.start("positivity")
    shown = run.picture(height=10)
    assert len(shown.splitlines()) < 10
    assert "model k19" in shown
    assert "and 14 more" in shown


def test_a_cluster_is_heard_but_not_for_every_job_and_attempt(tmp_path):
    (tmp_path / "bad.log").write_text("Error: no such table\n")
    run = Run(models=2, folder=tmp_path)
    (tmp_path / "earlier.log").write_text("Error: long since mended\n")
    os.utime(tmp_path / "earlier.log", (0, 0))
    run.now = 100.0
    refused = run.start("fit", "k0", log=["earlier.log"])
    run.send(event=LogEvent.JOB_ERROR, jobid=refused, rule_msg="sbatch failed", log=[])
    for _ in range(3):
        run.send(levelno=logging.WARNING, msg="No SLURM account given")
        run.start("fit", "k1", number=99, log=["bad.log"])
        run.send(event=LogEvent.JOB_ERROR, jobid=99, rule_msg="FAILED", log=["bad.log", "7.log"])
    printed = run.printed.getvalue()
    assert "Failed: model k0: fitting the data\n  sbatch failed\n  Log: run.log" in printed
    for words in ("No SLURM account", "no such table", "7.log"):
        assert printed.count(words) == 1
    assert printed.count("Trying again: model k1") == 2


def test_the_last_of_chained_exceptions_is_the_cause():
    log = (
        f"{job_log.TRACEBACK}\n  File a\nKeyError: 1\n\nDuring handling:\n\n"
        f"{job_log.TRACEBACK}\n  File b\n    code\nValueError: two\nlines\n"
    )
    assert job_log.cause_of_failure(log.splitlines()) == "Unexpected ValueError: two\nlines"


def test_the_closing_words_are_printed_unless_held_back(capsys):
    with closing.held_back() as held:
        closing.say("later")
    closing.say("now")
    assert held == ["later"]
    assert capsys.readouterr().out == "now\n"


def test_the_help_fits_a_screen(capsys):
    assert cli.main(["run", "--help"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80


def test_snakemake_knows_every_flag_that_passes_through():
    defaults = flags.read_flags([])
    assert set(flags.QUESTIONS + flags.CHORES + flags.OUTPUT_CHOICES) <= set(vars(defaults.values))
    assert not defaults.want_snakemakes_output
    assert defaults.values.cores >= 1


@pytest.mark.parametrize(
    ("words", "passes_through"),
    [
        ("-kn", True),
        ("--dag", True),
        ("--quiet", True),
        ("--report r.html", True),
        ("archive --sdm conda -R fit", False),
        (f"--profile {flags.bundle() / 'workflow/profiles/slurm'}", False),
    ],
)
def test_which_flags_pass_through(words, passes_through):
    assert flags.read_flags(words.split()).want_snakemakes_output == passes_through
