# What the models meet: the data, the theory and the covariance.


rule data:
    """Read the measurements and apply the cuts."""
    input:
        tables=users_files(name for dataset in CONFIG.datasets for name in dataset.data_files),
        covariances=users_files(dataset.covariance for dataset in CONFIG.datasets),
    output:
        data=layout.DATA,
    log:
        **logs("data", layout.DATA),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/data_read.py"


rule theory:
    """Compute or read the FK tables."""
    input:
        data=shared(layout.DATA),
        fk=users_files(name for d in CONFIG.datasets for name in d.own_tables),
        c_factors=users_files(
            name for d in CONFIG.datasets for name in d.factor_files + d.grid_factor_files
        ),
    output:
        theory=layout.THEORY,
    log:
        **logs("theory", layout.THEORY),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/theory_build.py"


rule problem:
    """Freeze the t0 covariance."""
    input:
        data=shared(layout.DATA),
        theory=shared(layout.THEORY),
        theory_covariance=users_files([CONFIG.theory.covariance]),
    output:
        t0=layout.T0,
    log:
        **logs("problem", layout.T0),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/likelihood_t0.py"


rule tolerance:
    """Measure how far the experiments disagree."""
    input:
        **T0,
    output:
        tolerance=layout.TOLERANCE,
    log:
        **logs("tolerance", layout.TOLERANCE),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/likelihood_tolerance.py"


rule coupling:
    """Interpolate the tables in αs, for the models that sample it."""
    input:
        **T0,
        own_theory=central_tables,
    output:
        coupling=layout.COUPLING,
        check=layout.COUPLING_CHECK,
    log:
        **logs("coupling", layout.COUPLING),
    priority: 5
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=1),
    script:
        "../scripts/likelihood_alpha_s.py"


rule scale_variations:
    """Estimate the missing higher orders of a model's own theory."""
    input:
        **T0,
    output:
        t0=layout.VARIED_T0,
    log:
        **logs("scale_variations", layout.VARIED_T0),
    priority: 5
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=1),
    script:
        "../scripts/likelihood_scales.py"


rule positivity:
    """Tabulate the structure functions that the prior keeps positive."""
    output:
        tables=layout.POSITIVITY,
    log:
        **logs("positivity", layout.POSITIVITY),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/theory_positivity.py"
