"""A real one-node Slurm, in namespaces of its own, which needs root. And scripts that mimic one."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
MinJobAge=3600
KillWait=2
MessageTimeout=3
ReturnToService=2
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
SlurmdParameters=config_overrides
PartitionName=usual Nodes={host} Default=YES State=UP
PartitionName=other Nodes={host} State=UP
"""


def wait_for(condition, seconds=900):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


@contextmanager
def slurm(folder):
    """Yields the words that put a command inside it, and a context without its controller."""
    host = socket.gethostname().partition(".")[0]
    (folder / "etc").mkdir()
    (folder / "etc/slurm.conf").write_text(CONFIG.format(host=host, folder=folder))
    subprocess.run(["mungekey", "-c", "-k", folder / "munge.key"], check=True)
    with ExitStack() as stack:

        def start(*words):
            process = subprocess.Popen(words, stdout=log, stderr=log)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        log = stack.enter_context((folder / "daemons.log").open("w"))
        # The jobstep plugin drops SLURM_CONF, and name lookup needs a second loopback address.
        setup = (
            'ip link set lo up && ip addr add 127.0.0.2/8 dev lo && mount --bind "$0/etc"'
            ' /etc/slurm && touch "$0/ready" && exec sleep infinity'
        )
        holder = start("unshare", "-nm", "sh", "-c", setup, folder)
        wait_for((folder / "ready").exists, 20)
        inside = ("nsenter", "-t", str(holder.pid), "-n", "-m", "--wd=.")
        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start(
            *inside,
            "munged",
            "-F",
            "--force",
            *(f"--{k}={folder}/munge.{v}" for k, v in files.items()),
        )
        wait_for((folder / "munge.socket").exists, 20)
        controller = [start(*inside, "slurmctld", "-D")]

        @contextmanager
        def outage():
            controller[-1].terminate()
            controller[-1].wait()
            yield
            controller.append(start(*inside, "slurmctld", "-D"))

        start(*inside, "slurmd", "-D", "-N", host)
        wait_for(
            lambda: b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout, 60
        )
        try:
            yield inside, outage
        finally:
            subprocess.run([*inside, "scancel", "--user=root"])


# Each job is a file in $QUEUE. While $QUEUE/away has lines, each call removes one and fails.
WHILE_AWAY = """
if [ -s "$QUEUE/away" ]; then sed -i 1d "$QUEUE/away"; echo "no answer" >&2; exit 1; fi
"""
MIMICS = {
    "sbatch": """
        for word; do case $word in
            --wrap=*) job=${word#--wrap=};;
            nowhere) echo "invalid partition" >&2; exit 1;;
        esac; done
        id=$(( $(wc -l < "$QUEUE/submitted") + 1 )); echo $id >> "$QUEUE/submitted"
        echo "$id|RUNNING|None" > "$QUEUE/job$id"
        (sh -c "$job"; rm "$QUEUE/job$id") < /dev/null > "$QUEUE/log$id" 2>&1 &
        [ -e "$QUEUE/next" ] && mv "$QUEUE/next" "$QUEUE/away"
        echo $id""",
    "squeue": 'cat "$QUEUE"/job* 2> /dev/null; true',
    "scancel": 'echo "$1|CANCELLED|None" > "$QUEUE/job$1"',
    "sinfo": "echo 'usual*'",
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
    **dict.fromkeys(["sacct", "sacctmgr", "sshare", "scontrol"], "exit 1"),
}


def mimic_slurm(folder, monkeypatch):
    """It has no accounting, and forgets a job as soon as it ends. Returns $QUEUE."""
    (queue := folder / "queue").mkdir()
    (queue / "submitted").touch()
    (scripts := folder / "bin").mkdir()
    for name, text in MIMICS.items():
        away = WHILE_AWAY if name in ("sbatch", "squeue", "sinfo") else ""
        (scripts / name).write_text(f"#!/bin/sh\n{away}{text}\n")
        (scripts / name).chmod(0o755)
    monkeypatch.setenv("QUEUE", str(queue))
    monkeypatch.setenv("PATH", str(scripts), prepend=":")
    return queue
