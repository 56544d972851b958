# snakemake --profile path/to/this/folder --default-resources slurm_partition=... slurm_account=...
# The rules estimate their own memory and run time, and double both on each retry.
executor: slurm
jobs: 100
local-cores: 1
retries: 3
latency-wait: 60
# squeue answers with or without accounting.
slurm-status-command: squeue
