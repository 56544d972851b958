# Would the band hold a proton that no averaged model made? This is never a gate of a certificate.


rule plant:
    """Make pseudo-data from published protons, and from forms outside the average."""
    input:
        **PROBLEM,
    output:
        truths=layout.TRUTHS,
    log:
        **logs("plant", layout.TRUTHS),
    wildcard_constraints:
        truths=PLAN.keys["planted"],
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=2),
    script:
        "../scripts/coverage_plant.py"


rule foreign:
    """Fit one model to those pseudo-data, or to the out-of-family study's."""
    input:
        **LIKELIHOOD,
        truths=planted_truths,
        certificate=own(layout.CERTIFICATE),
    output:
        fits=directory(layout.FOREIGN_FITS),
    log:
        **logs("foreign", layout.FOREIGN_FITS),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=MOST_FOREIGN_FITS),
    script:
        "../scripts/coverage_fit.py"


rule foreign_coverage:
    """How often each band, and the average's, holds the truth."""
    input:
        ladder=shared(layout.LADDER),
        truths=shared(layout.TRUTHS, truths=PLAN.keys["planted"]),
        fits=of_models(layout.FOREIGN_FITS, truths=PLAN.keys["planted"]),
    output:
        tables=layout.FOREIGN_COVERAGE,
    log:
        **logs("foreign_coverage", layout.FOREIGN_COVERAGE),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/results_coverage.py"
