rule summary:
    """Rank and average."""
    input:
        needs("summary"),
    output:
        record("summary"),
    log:
        log_file("summary"),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("summary"),
        runtime=minutes("summary"),
    script:
        "../scripts/job.py"


rule draw:
    """The figures and the page."""
    input:
        needs("report"),
    output:
        record("report"),
    log:
        log_file("report"),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes("report"),
        runtime=minutes("report"),
    script:
        "../scripts/job.py"


rule publish:
    """Show the current summary under the fixed names."""
    input:
        needs("publish", JOBS.publish.key),
    output:
        record("publish", JOBS.publish.key),
        report(PUBLISHED[0], "../report/ladder.rst", category="Tables"),
        report(PUBLISHED[1], "../report/certificates.rst", category="Tables"),
        report(PUBLISHED[2], "../report/bands.rst", category="Tables"),
        PUBLISHED[3:],
        report(
            directory(RESULTS / "figures"),
            "../report/figure.rst",
            category="Figures",
            patterns=["{name}.png"],
        ),
        directory([RESULTS / name for name in ("fits", "lhapdf", "latex")]),
    log:
        log_file("publish", JOBS.publish.key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"


rule verdict:
    """Fail the run, after everything is written, if a model is not ranked."""
    input:
        needs("verdict", JOBS.verdict.key),
    output:
        record("verdict", JOBS.verdict.key),
    log:
        log_file("verdict", JOBS.verdict.key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"


rule archive:
    """Pack what a paper should deposit."""
    input:
        needs("archive", JOBS.archive.key),
    output:
        record("archive", JOBS.archive.key),
        RESULTS / "archive.tar.gz",
    log:
        log_file("archive", JOBS.archive.key),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/job.py"
