"""Every rule's script: hand the job to the library."""

import sys
from pathlib import Path

job = snakemake  # noqa: F821  (Snakemake defines it)
sys.path.insert(0, str(Path(job.scriptdir).parent))

from partonladder.campaign.entry import run_job  # noqa: E402

record = Path(job.output[0])
run_job(job.config, record.parent.name, record.stem, job.log[0])
