"""What the Slurm plugin is told, on a clock that only sleeping moves."""

from types import SimpleNamespace

import pytest

from cluster import mimic_slurm
from partonladder.commands import slurm_relay
from partonladder.commands.slurm_relay import Relay

QUERY = ["squeue", "--format=%i|%T", "--states=all", "--noheader", "--name", "run"]
SUBMISSION = ["sbatch", "--parsable", "--wrap=true"]


class Clock(SimpleNamespace):
    now = 0

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(slurm_relay, "time", clock := Clock())
    monkeypatch.setattr(slurm_relay, "PAUSE_SECONDS", 60)  # so each failed call is a minute
    return clock


@pytest.fixture
def queue(here, monkeypatch):
    return mimic_slurm(here, monkeypatch)


@pytest.fixture
def relay(queue, clock, monkeypatch):
    """Job 7 was submitted, and runs."""
    with monkeypatch.context() as only_here:  # its own calls must reach the mimics
        only_here.setenv("PATH", str(queue.parent / "bin"))
        (relay := Relay()).install()
    (relay.folder / "jobs/7").touch()
    (queue / "job7").write_text("7|RUNNING|None\n")
    return relay


@pytest.mark.parametrize("command", ["squeue", "sacct"])
def test_no_query_fails_in_outages_of_ten_minutes(relay, queue, command):
    for _ in range(2):
        (queue / "away").write_text("\n" * 10)
        answers = [relay.answer([command, *QUERY[1:]]) for _ in range(11)]
        assert [(a.returncode, a.stdout) for a in answers] == [(0, "")] * 10 + [(0, "7|RUNNING\n")]
    assert not relay.errors()


def test_a_submission_waits_for_the_controller_but_a_wrong_one_is_refused_at_once(
    relay, queue, clock
):
    refusal = relay.answer([*SUBMISSION, "-p", "nowhere"])
    assert (refusal.returncode, refusal.stderr, clock.now) == (1, "invalid partition\n", 0)
    (queue / "away").write_text("\n" * 20)
    assert relay.answer(SUBMISSION).stdout == "1\n"
    assert (clock.now, (queue / "submitted").read_text()) == (600, "1\n")


def test_all_jobs_fail_if_the_controller_does_not_come_back(relay, queue, clock):
    (queue / "away").write_text("\n" * 1000)
    assert [relay.answer(QUERY).stdout for _ in range(18)] == [""] * 16 + ["7|FAILED\n"] * 2
    assert "Slurm has not answered for 15 minutes (no answer)" in relay.errors()
    before = clock.now
    refusal = relay.answer(SUBMISSION)
    assert (refusal.returncode, refusal.stderr, clock.now) == (1, relay.errors(), before)


def test_a_job_that_slurm_has_forgotten_is_left_to_be_judged_by_its_outputs(relay, queue):
    (queue / "job7").unlink()
    assert relay.answer(QUERY).stdout == "7|UNKNOWN\n"


@pytest.mark.parametrize(
    ("reason", "state"),
    [
        *[(r, "CANCELLED") for r in ("PartitionTimeLimit", "QOSMaxWallDurationPerJobLimit")],
        *[(r, "PENDING") for r in ("Priority", "Resources", "QOSMaxJobsPerUserLimit")],
    ],
)
def test_only_a_job_that_can_never_start_is_cancelled(relay, queue, clock, reason, state):
    (queue / "job7").write_text(f"7|PENDING|{reason}\n")
    for _ in range(3):
        assert relay.answer(QUERY).stdout == "7|PENDING\n"
        clock.sleep(600)
    assert relay.answer(QUERY).stdout == f"7|{state}\n"
    assert (reason in relay.errors()) == (state == "CANCELLED")
