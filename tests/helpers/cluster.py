"""A real one-node Slurm, in network and mount namespaces of its own. It needs root."""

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
    """Yields the words that put a command inside the cluster."""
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
        start(*inside, "slurmctld", "-D")
        start(*inside, "slurmd", "-D", "-N", host)
        wait_for(
            lambda: b"idle" in subprocess.run([*inside, "sinfo"], capture_output=True).stdout, 60
        )
        stack.callback(subprocess.run, [*inside, "scancel", "--user=root"])
        yield inside
