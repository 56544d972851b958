rule data:
    """Read the measurements and apply the cuts."""
    input:
        needs("data"),
    output:
        record("data"),
    log:
        log_file("data"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"


rule theory:
    """Compute or read the FK tables."""
    input:
        needs("theory"),
    output:
        record("theory"),
    log:
        log_file("theory"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("theory"),
        runtime=minutes("theory"),
    script:
        "../scripts/job.py"


rule problem:
    """Freeze the t0 covariance."""
    input:
        needs("problem"),
    output:
        record("problem"),
    log:
        log_file("problem"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("problem"),
        runtime=minutes("problem"),
    script:
        "../scripts/job.py"


rule positivity:
    """Tabulate the structure functions that the prior keeps positive."""
    input:
        needs("positivity"),
    output:
        record("positivity"),
    log:
        log_file("positivity"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("positivity"),
        runtime=minutes("positivity"),
    script:
        "../scripts/job.py"
