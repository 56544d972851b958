# Snakemake looks for this file beside the Snakefile. Every result is written atomically, so a job
# that was killed can simply run again.
rerun-incomplete: true
keep-going: true
