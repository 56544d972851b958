"""What `partonladder run` prints, and how it stops, on a workflow whose jobs compute nothing."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import psutil
import pytest

from cluster import wait_for
from partonladder import cli
from partonladder.commands.lock import sole_use_of
from partonladder.errors import InputError
from toys import ROOT, command, environment, partonladder

MARKUP = "[bold]a[/x] :smile:"
LADDER = [f"ladder line {number}" for number in range(16)]
LINES_OF_MAKE = 8

RATE_LIMITED = """
from partonladder.commands.startup import lift_default_rate_limit
onstart:
    lift_default_rate_limit(workflow)
onsuccess:
    limiter = workflow.scheduler.job_rate_limiter
    open("limit", "w").write(str(limiter and limiter.max_jobs))
rule one:
    shell: "true"
"""
SNAKEFILE = f"""
import logging, sys
from partonladder.commands import closing

log = logging.getLogger("partonladder")
if config.get("mistake"):
    log.error("Error: sampler: unknown key")
    sys.exit(1)
KEYS = range(config.get("models", 1))
NAMES = {{f"k{{n}}": {MARKUP!r} if n == 0 else f"model {{n}}" for n in KEYS}}
log.info("models", extra={{"models": NAMES}})
log.warning("A damaged file will be made again")
LADDER = {LADDER!r}
"""
SNAKEFILE += """
STEPS = "tune l0 l1 coverage certify search fit crosscheck health analysis new_step"
STEPS = config.get("steps", STEPS).split()

rule all:
    input: "results/verdict"

rule data:
    output: "results/data"
    log: "results/data.log"
    shell: "bash job.sh {rule} {log} {output}"

for before, step in zip([None, *STEPS], STEPS):
    rule:
        name: step
        input: f"results/{{model}}/{{key}}.{before}" if before else "results/data"
        output: f"results/{{model}}/{{key}}.{step}"
        log: f"results/{{model}}/{{key}}.{step}.log"
        shell: "bash job.sh {rule}-{wildcards.key} {log} {output}"

rule verdict:
    input: [f"results/folder{n}/k{n}.{STEPS[-1]}" for n in KEYS]
    output: "results/verdict"
    log: "results/verdict.log"
    shell: "bash job.sh {rule} {log} {output}"

onsuccess:
    closing.say("\\n".join(LADDER))

onerror:
    closing.say("\\n".join(LADDER))
"""
# A test gives a job something to do by writing a script with the job's name.
JOB = """
set -e -o pipefail
echo "chatter on stdout"
if [ -e "$1.sh" ]; then bash "$1.sh" 2>&1 | tee "$2" >&2; fi
touch "$3"
"""
# Without the trap, bash ignores a Ctrl-C that comes just as a `sleep` ends by itself.
WAIT_FOR_RELEASE = "trap exit INT; touch started; until [ -e released ]; do sleep 0.05; done"
FLAGS = ["--snakefile", "Snakefile", "--scheduler", "greedy", "--keep-going", "--cores", "2"]
ONE_FIT = ["--config", "steps=fit"]


@pytest.fixture
def folder(here):
    (here / "Snakefile").write_text(SNAKEFILE)
    (here / "job.sh").write_text(JOB)
    return here


def heed_signals():
    """Whatever started pytest may ignore or block them, and a child inherits that."""
    stopping = (signal.SIGINT, signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, stopping)
    for number in stopping:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def running(*flags, **streams):
    """A run in a process group of its own, of which nothing is left afterwards."""
    run = subprocess.Popen(
        [sys.executable, "-m", "partonladder", "run", *FLAGS, *flags],
        env=environment() | {"TERM": "xterm"},
        start_new_session=True,
        preexec_fn=heed_signals,
        **(streams or {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}),
    )
    with run:
        try:
            yield run
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)


def has_ended(run):
    """Whether its jobs have too. Unlike is_free, this leaves the lock's files as they are."""
    for process in psutil.process_iter(["status"]):
        with suppress(ProcessLookupError):
            if os.getpgid(process.pid) == run.pid and process.info["status"] != "zombie":
                return False
    return True


def is_free(folder):
    with suppress(InputError), sole_use_of(folder):
        return True
    return False


def test_a_piped_run_is_brief_and_a_refused_model_is_no_crash(folder):
    (work := folder / "work").mkdir()
    shutil.move("job.sh", work)
    for number in range(6):
        (work / f"tune-k{number}.sh").write_text("echo 'Certifying, because it is new'")
    (work / "data.sh").write_text("echo detail; echo 'Warning: [red]two points are equal'")
    (work / "verdict.sh").write_text("echo 'Error: a model is not ranked'; exit 1")
    with running("--directory", "work", "--config", "models=6") as run:
        printed = run.communicate()[0]
    assert run.returncode == 1
    lines = printed.splitlines()
    assert len(lines) <= 100 - LINES_OF_MAKE
    assert lines[-16:] == LADDER
    for words in (
        "A damaged file will be made again",
        "Warning: [red]two points are equal",
        f"{MARKUP}: Certifying, because it is new",
        "model 5: closure tests with noise (L1)",  # a short job is announced only by chance
        "Error: a model is not ranked",
    ):
        assert printed.count(words) == 1, printed
    for words in ("chatter", "detail", "Exception", "Failed", "WorkflowError", "\x1b", "rule "):
        assert words not in printed
    log = (folder / re.search(r"Log: (.*)", printed)[1]).read_text()
    for words in ("chatter", "detail", "localrule fit:", "A damaged file"):
        assert words in log
    assert not (folder / ".snakemake").exists()


def test_each_kind_of_failure_names_its_model_stage_cause_and_log(folder):
    (folder / "fit-k0.sh").write_text("echo 'Error: no such table'; echo 'Try another'; exit 1")
    (folder / "fit-k1.sh").write_text(f"{sys.executable} -S -c '1 / 0'")
    (folder / "fit-k2.sh").write_text("kill -KILL $$")
    printed = partonladder(folder, "run", *FLAGS, *ONE_FIT, "models=3", succeeds=False)
    assert (
        f"Failed: {MARKUP}: fitting the data\n  Error: no such table\n  Try another\n"
        "  Log: results/folder0/k0.fit.log\n"
    ) in printed
    assert "Failed: model 1: fitting the data\n  Unexpected ZeroDivisionError" in printed
    assert "Failed: model 2: fitting the data" in printed
    assert "Traceback" not in printed


def test_a_terminal_shows_each_stage_and_is_left_as_it_was(folder):
    (folder / "l1-k0.sh").write_text(WAIT_FOR_RELEASE)
    keyboard, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    settings = termios.tcgetattr(keyboard)
    shown = b""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with running("--config", "steps=tune l1", "models=2", **streams) as run:
        os.close(terminal)
        with suppress(OSError):  # how Linux reports that the terminal has no writer left
            while more := os.read(keyboard, 4096):
                shown += more
                if b"(L1)" in shown and b"done" in shown:
                    (folder / "released").touch()
        assert run.wait() == 0
    assert termios.tcgetattr(keyboard) == settings
    os.close(keyboard)
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is visible
    text = re.sub(r"\x1b\[[?\d;]*\w", "", shown.decode())
    assert f"{MARKUP}  closure tests with noise (L1)" in text
    assert re.search(r"model 1 +done", text)
    assert re.search(r"\d+%, .* left +4 of 7 jobs", text)
    assert text.splitlines()[-16:] == LADDER

    again = partonladder(folder, "run", *FLAGS, "--config", "steps=tune l1", "models=2")
    assert again.splitlines()[-1] == "Nothing to do: the results are up to date."


@pytest.mark.parametrize(
    ("words", "message"),
    [(["--config", "mistake=1"], "Error: sampler: unknown key"), (["--", "al"], "produce al")],
)
def test_a_mistake_before_any_job_gets_a_short_message(folder, words, message):
    printed = partonladder(folder, "run", *FLAGS, *words, succeeds=False)
    assert printed.count(message) == 1
    assert len(printed.splitlines()) < 6
    assert not (folder / "results").exists()


def test_a_wrong_flag_gets_one_line(folder, capsys):
    assert cli.main(["run", "--corse", "2"]) == 1
    assert capsys.readouterr().err == (
        "Error: unrecognized arguments: --corse. See `partonladder run --help`\n"
    )


@pytest.mark.parametrize(("flags", "limit"), [([], None), (["--max-jobs-per-timespan=50/2s"], 50)])
def test_plain_snakemake_has_no_rate_limit_unless_the_user_asks_for_one(here, flags, limit):
    (here / "Snakefile").write_text(RATE_LIMITED)
    command(here, "snakemake", "--cores", "1", *flags)
    assert (here / "limit").read_text() == str(limit)


def test_a_profile_can_ask_for_a_dry_run_beside_a_real_one(folder, capsys):
    (folder / "look").mkdir()
    (folder / "look/config.yaml").write_text("dry-run: true")
    with sole_use_of(folder):
        assert cli.main(["run", *FLAGS, "--profile", "look"]) == 0
    assert "This was a dry-run" in capsys.readouterr().out


def test_however_a_run_is_stopped_the_next_one_starts_but_never_beside_it(folder, capsys):
    (folder / "fit-k0.sh").write_text(WAIT_FOR_RELEASE)

    @contextmanager
    def fitting():
        (folder / "started").unlink(missing_ok=True)
        with running(*ONE_FIT) as run:
            wait_for(lambda: (folder / "started").exists() or run.poll() is not None)
            assert run.poll() is None, run.stdout.read()
            yield run

    for send, number in ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)):
        with fitting() as run:
            assert not is_free(folder)
            send(run.pid, number)
            printed = run.communicate(timeout=900)[0]
            assert run.returncode == 128 + number
            assert printed.splitlines()[-1] == "Stopped. Run the same command again to resume."
            assert "Traceback" not in printed
            assert "Failed" not in printed
            wait_for(lambda: is_free(folder))

    with fitting() as run:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    wait_for(lambda: has_ended(run))

    with fitting() as run:
        run.kill()
        run.wait()
        for words in (["run", *FLAGS], ["clean"]):  # the fit lives on
            assert cli.main(words) == 1
            assert "another run is using" in capsys.readouterr().err
    wait_for(lambda: has_ended(run))
    assert list(folder.glob(".snakemake/locks/*"))

    (folder / "released").touch()
    partonladder(folder, "run", *FLAGS, *ONE_FIT, "--rerun-incomplete")


def test_the_advice_on_the_lock_of_plain_snakemake_works(folder, capsys):
    (locks := folder / ".snakemake/locks").mkdir(parents=True)
    (locks / "0.output.lock").write_text("results/data\n")
    assert cli.main(["run", *FLAGS]) == 1
    assert "`partonladder run --unlock`" in capsys.readouterr().err
    assert cli.main(["run", *FLAGS, "--unlock"]) == 0
    assert is_free(folder)


def test_the_wheel_carries_the_logger_plugin(tmp_path):
    command(ROOT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    assert (tmp_path / "site/snakemake_logger_plugin_partonladder/__init__.py").exists()
