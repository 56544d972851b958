"""Every rule's script: hand the job to the library."""

import gc
import os
import sys
from pathlib import Path

job = snakemake  # noqa: F821  (Snakemake defines it)
sys.path.insert(0, str(Path(job.scriptdir).parent))
# Most jobs are short: collecting garbage during imports, and tearing them down, would be a third.
gc.set_threshold(100_000)

from partonladder.campaign.entry import run_job  # noqa: E402

record = Path(job.output[0])
run_job(job.config, record.parent.name, record.stem, job.log[0])
sys.stdout.flush()
os._exit(0)
