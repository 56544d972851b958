# A model earns its certificate on pseudo-data. A failed one is an ordinary output.


rule tune:
    """Choose the kernel's work, and test ln Z."""
    input:
        **LIKELIHOOD,
    output:
        tuning=layout.TUNING,
        pilots=directory(layout.PILOTS),
    log:
        **logs("tune", layout.TUNING),
    priority: 4
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=15),
    script:
        "../scripts/closure_tune.py"


rule l0:
    """Fit data without noise: is the truth found?"""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
    output:
        outcome=layout.L0,
        fits=directory(layout.L0_FITS),
    log:
        **logs("l0", layout.L0),
    priority: 3
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=2),
    script:
        "../scripts/closure_l0.py"


rule l1:
    """Fit a batch of realisations: truths from the prior, with noise."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        l0=own(layout.L0),
        shorter_batch=shorter_batch,
    output:
        fits=directory(layout.L1_FITS),
    log:
        **logs("l1", layout.L1_FITS),
    priority: 3
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=L1_FITS_PER_JOB),
    script:
        "../scripts/closure_l1.py"


rule coverage:
    """Judge the L1 fits: are χ² and the bands calibrated? A failure is confirmed once."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        drawn=drawn_batches,
        planted=planted_batches,
    output:
        coverage=layout.COVERAGE,
        confirmation=directory(layout.L1_CONFIRMATION),
    log:
        **logs("coverage", layout.COVERAGE),
    priority: 3
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=max(16, CONFIG.closure.realisations)),
    script:
        "../scripts/closure_coverage.py"


rule certify:
    """Gather the three tests into the certificate."""
    input:
        tuning=own(layout.TUNING),
        l0=own(layout.L0),
        coverage=own(layout.COVERAGE),
    output:
        certificate=layout.CERTIFICATE,
    log:
        **logs("certify", layout.CERTIFICATE),
    priority: 3
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/closure_certify.py"
