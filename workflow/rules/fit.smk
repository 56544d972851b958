# The real data. A model that is refused leaves placeholders for these outputs.


rule search:
    """Search the prior for the posterior's modes, if the model is certified."""
    input:
        **LIKELIHOOD,
        certificate=admission,
    output:
        modes=layout.MODES,
    log:
        **logs("search", layout.MODES),
    priority: 2
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=2),
    script:
        "../scripts/fit_search.py"


rule fit:
    """One run of the sampler on the real data."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        modes=own(layout.MODES),
    output:
        fit=layout.REAL_RUN,
    log:
        **logs("fit", layout.REAL_RUN),
    wildcard_constraints:
        run=r"0|[2-9]|[1-9]\d",
    priority: 2
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=1),
    script:
        "../scripts/fit_run.py"


rule crosscheck:
    """Run number 1, which does doubled work."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        modes=own(layout.MODES),
    output:
        fit=layout.REAL_RUN,
    log:
        **logs("crosscheck", layout.REAL_RUN),
    wildcard_constraints:
        run="1",
    priority: 2
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=2),
    script:
        "../scripts/fit_run.py"


rule health:
    """Merge the runs, add more if the error asks for it, and get a second opinion."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        modes=own(layout.MODES),
        runs=real_runs,
    output:
        health=layout.HEALTH,
        fit=layout.MERGED_FIT,
        further_runs=directory(layout.FURTHER_RUNS),
    log:
        **logs("health", layout.HEALTH),
    priority: 2
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=16),
    script:
        "../scripts/fit_health.py"


rule analysis:
    """Draw from the posterior, and explain the evidence."""
    input:
        **LIKELIHOOD,
        health=own(layout.HEALTH),
        fit=own(layout.MERGED_FIT),
        check=coupling_check,
    output:
        explanation=layout.EXPLANATION,
        posterior=layout.POSTERIOR,
    log:
        **logs("analysis", layout.POSTERIOR),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/ranking_analysis.py"


rule vary_alpha_s:
    """Fit an averaged model at a lower and a higher αs, for the exported sets."""
    input:
        **LIKELIHOOD,
        tuning=own(layout.TUNING),
        modes=own(layout.MODES),
        other_tables=tables_at_other_alpha_s,
    output:
        means=layout.REFIT_MEANS,
    log:
        **logs("vary_alpha_s", layout.REFIT_MEANS),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=4),
    script:
        "../scripts/fit_vary_alpha_s.py"
