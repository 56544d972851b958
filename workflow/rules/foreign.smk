# Would the band hold a proton that no averaged model made? This is never a gate of a certificate.


rule plant:
    """Make pseudo-data from published protons, and from forms outside the average."""
    input:
        **PROBLEM,
    output:
        truths=layout.TRUTHS,
    log:
        **logs("plant", layout.TRUTHS),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=2),
    script:
        "../scripts/coverage_plant.py"


rule foreign:
    """Fit one model to those pseudo-data."""
    input:
        **LIKELIHOOD,
        truths=shared(layout.TRUTHS),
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
