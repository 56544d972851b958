"""Turns the log records of Snakemake and of the Snakefile into progress and messages."""

import logging
import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent

import snakemake_logger_plugin_partonladder as plugin

from . import job_log
from .progress import Job
from .screen import Screen, duration

ERROR = "red"
WARNING = "yellow"
PLAIN = ""
MOST_LINES_OF_A_CAUSE = 15
# Snakemake says these after any failed job, whose own message has been shown.
AFTERTHOUGHTS = ("Exiting because a job execution failed", "At least one job did not complete")
# Of its other remarks, only this one explains a long wait.
REMARKS = ("Creating conda environment", "Theory: ")  # how those start that are shown

Fields = dict[str, Any]


class Narrator(logging.Handler):
    def __init__(self, screen: Screen, folder: Path, log: Path) -> None:
        super().__init__()
        self.signals: list[int] = []
        self._screen = screen
        self._progress = screen.progress
        self._folder = folder
        self._absolute_folder = folder.resolve()  # Snakemake changes the working directory
        self._log = log
        self._started = time.time()
        self._already_said: set[str] = set()
        self._causes: dict[int, str] = {}  # of each job's last failure
        # Snakemake reports a local job's exception just before it names the job.
        self._unclaimed_exceptions: list[str] = []

    @contextmanager
    def listening(self) -> Iterator[None]:
        snakefile = logging.getLogger("partonladder")
        level = snakefile.level
        to_the_log = logging.StreamHandler(sys.stderr)
        snakefile.setLevel(logging.INFO)
        snakefile.addHandler(to_the_log)
        snakefile.addHandler(self)
        plugin.events.addHandler(self)
        try:
            yield
        finally:
            plugin.events.removeHandler(self)
            snakefile.removeHandler(self)
            snakefile.removeHandler(to_the_log)
            snakefile.setLevel(level)

    def emit(self, record: logging.LogRecord) -> None:
        if self.signals:  # the jobs now fail because they were told to
            return
        try:
            self._follow(record)
        except Exception:  # a fault in the display must not end it, nor the fits
            self.handleError(record)

    def conclude(self, succeeded: bool, closing_words: Sequence[str]) -> None:
        self._screen.finish()
        if self.signals:
            self._screen.complain("Stopped. Run the same command again to resume.", WARNING)
            return
        for exception in self._unclaimed_exceptions:
            self._screen.complain(exception, ERROR)
        if self._progress.total:
            elapsed = duration(time.time() - self._started)
            finished = len(self._progress.finished)
            self._screen.say(f"Finished {finished} of {self._progress.total} jobs in {elapsed}.")
        elif succeeded:
            self._screen.say("Nothing to do: the results are up to date.")
        else:
            self._screen.complain(f"Log: {self._log}", PLAIN)
        for words in closing_words:
            self._screen.say(words)

    def _follow(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.RUN_INFO:
                self._planned(fields["stats"])
            case LogEvent.PROGRESS:
                self._progress.total = fields["total"]
            case LogEvent.JOB_INFO:
                self._job_started(fields)
            case LogEvent.JOB_FINISHED:
                self._job_ended(fields["job_id"], record.created, failed=False)
            case LogEvent.JOB_ERROR:
                self._job_failed(fields)
            case LogEvent.ERROR if fields["exception"] == "RuleException":
                self._unclaimed_exceptions.append(record.getMessage().strip())
            case _ if "models" in fields:
                self._progress.names = dict(fields["models"])
            case LogEvent.ERROR:
                self._remark(record.getMessage().strip(), record.levelno)
            case _:  # a cluster's plugin appends its own traceback, which only the log needs
                message = record.getMessage().partition(job_log.TRACEBACK)[0]
                self._remark(message.strip(), record.levelno)

    def _remark(self, text: str, level: int) -> None:
        if any(afterthought in text for afterthought in AFTERTHOUGHTS):
            return
        if level >= logging.WARNING:
            self._complain_once(text, ERROR if level >= logging.ERROR else WARNING)
        elif text.startswith(REMARKS):
            self._screen.say(text)

    def _complain_once(self, text: str, style: str) -> None:
        """A cluster's warnings come again with every job."""
        if text not in self._already_said:
            self._already_said.add(text)
            self._screen.complain(text, style)

    def _planned(self, counts: dict[str, int]) -> None:
        self._progress.plan({rule: count for rule, count in counts.items() if rule != "total"})
        self._screen.say(f"Jobs to run: {self._progress.total}. Log: {self._log}")

    def _job_started(self, fields: Fields) -> None:
        wildcards = fields["wildcards"]
        model = self._progress.names.get(wildcards.get("key"), wildcards.get("model", ""))
        log = self._absolute_folder / fields["log"][0] if fields["log"] else None
        job = Job(fields["rule_name"], model, log, started=fields["created"])
        is_retry = fields["jobid"] in self._causes
        self._progress.start(fields["jobid"], job)
        if not is_retry:
            self._screen.announce(job)
        elif job.rule != "verdict":
            self._screen.complain(f"Trying again: {job}", WARNING)

    def _job_ended(self, number: int, now: float, failed: bool) -> Job:
        self._progress.end(number, now, failed)
        job = self._progress.jobs[number]
        for note in job_log.notes(job_log.read(job)):
            text = f"{job.model}: {note}" if job.model else note
            self._complain_once(text, WARNING if note.startswith("Warning") else PLAIN)
        return job

    def _job_failed(self, fields: Fields) -> None:
        number = fields["jobid"]
        job = self._job_ended(number, fields["created"], failed=True)
        exception = self._unclaimed_exceptions.pop(0) if self._unclaimed_exceptions else ""
        cause = job_log.cause_of_failure(job_log.read(job))
        if cause and cause == self._causes.get(number):
            return
        self._causes[number] = cause
        if job.rule == "verdict" and cause.startswith(job_log.ERROR):  # it fails on purpose
            self._screen.complain(cause, ERROR)
            return

        from_the_cluster = fields["rule_msg"] or ""
        lines = (cause or exception).splitlines()[:MOST_LINES_OF_A_CAUSE]
        lines += from_the_cluster.splitlines()[:MOST_LINES_OF_A_CAUSE]
        # A receipt is among a rule's logs too, and a job that failed has none.
        logs = [self._folder / name for name in fields["log"] if not name.endswith(".json")]
        if not cause:  # whatever it printed as it died is in the run's log
            logs.append(self._log)
        lines += [f"Log: {log}" for log in logs]
        details = textwrap.indent("\n".join(lines), "  ")
        self._screen.complain(f"Failed: {job}\n{details}", ERROR)
