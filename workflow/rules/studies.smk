rule foreign:
    """Fit one model to another's truth."""
    input:
        needs("foreign"),
    output:
        record("foreign"),
    log:
        log_file("foreign"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("foreign"),
        runtime=minutes("foreign"),
    script:
        "../scripts/job.py"


rule out_of_family:
    """Tabulate each model's bias and coverage beside the average's."""
    input:
        needs("out_of_family", JOBS.studies["out_of_family"].key),
    output:
        record("out_of_family", JOBS.studies["out_of_family"].key),
        RESULTS / "out_of_family.csv",
    log:
        log_file("out_of_family", JOBS.studies["out_of_family"].key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"


rule promote:
    """Certify and fit one reduced model."""
    input:
        needs("promote"),
    output:
        record("promote"),
    log:
        log_file("promote"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("promote"),
        runtime=minutes("promote"),
    script:
        "../scripts/job.py"


rule refit:
    """Tabulate predicted against sampled evidences."""
    input:
        needs("refit", JOBS.studies["refit"].key),
    output:
        record("refit", JOBS.studies["refit"].key),
        RESULTS / "refits.csv",
    log:
        log_file("refit", JOBS.studies["refit"].key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"


rule leave_out:
    """Certify and fit without one dataset, and to it alone."""
    input:
        needs("leave_out"),
    output:
        record("leave_out"),
    log:
        log_file("leave_out"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("leave_out"),
        runtime=minutes("leave_out"),
    script:
        "../scripts/job.py"


rule tension:
    """Tabulate the tension of each dataset with the rest."""
    input:
        needs("tension", JOBS.studies["tension"].key),
    output:
        record("tension", JOBS.studies["tension"].key),
        RESULTS / "tension.csv",
    log:
        log_file("tension", JOBS.studies["tension"].key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"
