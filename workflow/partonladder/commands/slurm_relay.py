"""Stands between Snakemake's Slurm plugin and Slurm's commands, so that a run always ends.

The plugin (2.8, `check_active_jobs`) waits for ever if five queries in a row fail, if Slurm has
forgotten a job, or if a job can never start. And it spends a job's retries on a controller that is
away. So a run puts scripts first on its path, under the commands' names, which start this file.
It imports only the standard library, since it starts for every query.
"""

import atexit
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path

PATIENCE_MINUTES = 15
PAUSE_SECONDS = 2
# The plugin allows a query a minute. Attempts start within this span, and each may take as long.
QUERY_SECONDS = 25
SUBMISSION_SECONDS = 300
QUERIES = ("squeue", "sacct")
SUBMITTING = ("sbatch", "sinfo", "sshare")  # the other two find the partition and check the account
AWAY = re.compile("Unable to contact slurm controller|Socket timed out")
# Reasons for pending that no other job's end removes: see JOB REASON CODES in `man squeue`.
BARRED = re.compile(
    r"Partition(TimeLimit|NodeLimit|Config)|(QOS|Assoc)Max\w+Per(Job|Node)\w*|MaxMemPerLimit"
    r"|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|JobHoldMaxRequeue|launch.failed.requeued.held"
)

Answer = subprocess.CompletedProcess[str]


@dataclass(frozen=True)
class Relay:
    """Its folder holds the scripts in bin/, and what one call must tell the next."""

    folder: Path = field(default_factory=lambda: Path.cwd() / f".snakemake/slurm-{uuid.uuid4()}")

    def install(self) -> None:
        """For this process, and until it ends."""
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        for part in ("bin", "jobs", "since", "errors"):
            (self.folder / part).mkdir(parents=True)
        path = os.environ["PATH"]
        for name in filter(shutil.which, (*QUERIES, *SUBMITTING)):
            words = shlex.join([sys.executable, "-I", "-S", __file__, str(self.folder), name])
            script = self.folder / "bin" / name
            script.write_text(f'#!/bin/sh\nPATH={shlex.quote(path)} exec {words} "$@"\n')
            script.chmod(0o755)
        os.environ["PATH"] = os.pathsep.join([str(self.folder / "bin"), path])

    def errors(self) -> str:
        """Why jobs were given up, for the run's last words."""
        return "\n".join(path.read_text() for path in sorted(self.folder.glob("errors/*")))

    def answer(self, words: list[str]) -> Answer:
        """In the place of the command with these words."""
        if words[0] in SUBMITTING:
            return self._submit(words)
        if "--name" in words:
            states = self._states(words[words.index("--name") + 1])
            return Answer(
                words, 0, "".join(f"{job}|{state}\n" for job, state in states.items()), ""
            )
        return _call(words, SUBMISSION_SECONDS)

    def _submit(self, words: list[str]) -> Answer:
        """Waits while the controller is away. Any other refusal is passed on at once."""
        script = sys.stdin.read() if "/dev/stdin" in words else ""
        while not self._has_given_up():
            answer = _call(words, SUBMISSION_SECONDS, script)
            if answer.returncode and (AWAY.search(answer.stderr) or self._queue("none").returncode):
                self._wait_for_controller(answer)
                continue
            self._is_over("outage")
            # With --parsable, sbatch prints the job's number, and then any cluster but its own.
            if words[0] == "sbatch" and (job := re.search(r"\b\d+(;\S+)?$", answer.stdout, re.M)):
                (self.folder / "jobs" / job[0]).touch()
            return answer
        return Answer(words, 1, "", (self.folder / "errors/outage").read_text())

    def _states(self, run: str) -> dict[str, str]:
        """The plugin goes on waiting for a job that is not named here."""
        jobs = [name.partition(";")[0] for name in os.listdir(self.folder / "jobs")]
        deadline = time.time() + QUERY_SECONDS
        while not self._has_given_up():
            if time.time() > deadline:
                return {}
            answer = self._queue(run)
            if answer.returncode:
                self._wait_for_controller(answer)
                continue
            self._is_over("outage")
            # Slurm forgets a job `MinJobAge` after its end. For UNKNOWN, Snakemake goes by its
            # outputs, which are whole or absent. So the accounting is never needed.
            states = dict.fromkeys(jobs, "UNKNOWN")
            for job, state, reason in re.findall(r"^(\S+?)\|(\w+)\|?(.*)", answer.stdout, re.M):
                states[job] = state
                if state == "PENDING" and BARRED.fullmatch(reason):
                    self._cancel_in_time(job, reason)
                else:
                    self._is_over(job)
            return states
        return dict.fromkeys(jobs, "FAILED")

    def _queue(self, run: str) -> Answer:
        words = ["squeue", "--noheader", "--all", "--array", "--states=all", "--format=%i|%T|%r"]
        elsewhere = ["--clusters=all"] if any(self.folder.glob("jobs/*;*")) else []
        return _call([*words, *elsewhere, "--name", run], QUERY_SECONDS)

    def _wait_for_controller(self, failure: Answer) -> None:
        if self._has_lasted("outage"):
            (self.folder / "errors/outage").write_text(
                f"Error: Slurm has not answered for {PATIENCE_MINUTES} minutes"
                f" ({failure.stderr.strip()}). When it is back, and this run's jobs have ended,"
                " run the same command again."
            )
        time.sleep(PAUSE_SECONDS)

    def _cancel_in_time(self, job: str, reason: str) -> None:
        if self._has_lasted(job):
            _call(["scancel", job], 5)  # if it fails, the next query tries again
            (self.folder / "errors" / reason).write_text(
                f"Error: Slurm would not start job {job} ({reason}), so it was cancelled. Choose"
                " another partition or account, or ask for less with --set-resources."
            )

    def _has_given_up(self) -> bool:
        return (self.folder / "errors/outage").exists()

    def _has_lasted(self, trouble: str) -> bool:
        """Longer than our patience, since this was first asked?"""
        mark = self.folder / "since" / trouble
        with mark.open("a+") as file:
            print(time.time(), file=file, flush=True)
            file.seek(0)
            return time.time() - float(file.readline()) > 60 * PATIENCE_MINUTES

    def _is_over(self, trouble: str) -> None:
        (self.folder / "since" / trouble).unlink(missing_ok=True)


def _call(words: list[str], seconds: float, given: str = "") -> Answer:
    try:
        return subprocess.run(words, input=given, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return Answer(words, 1, "", f"{words[0]} did not end in {seconds} s")


if __name__ == "__main__":
    relayed = Relay(Path(sys.argv[1])).answer(sys.argv[2:])
    sys.stdout.write(relayed.stdout)
    sys.stderr.write(relayed.stderr)
    sys.exit(relayed.returncode)
