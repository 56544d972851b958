# A study's models go through the rules of any other model. Its table waits for the ladder's, so
# that results/ never mixes two configs.


checkpoint promote:
    """Choose the reduced models to refit."""
    input:
        ladder=shared(layout.LADDER),
        explanation=of_models(layout.EXPLANATION, lambda: [PLAN.studied]),
    output:
        promotions=layout.PROMOTIONS,
    log:
        **logs("promote", layout.PROMOTIONS),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/studies_promote.py"


rule refit:
    """Tabulate predicted against sampled evidences."""
    input:
        published=ladder_before(*layout.STUDY_FILES["refit"]),
        data=shared(layout.DATA),
        promotions=shared(layout.PROMOTIONS),
        certificates=of_models(layout.CERTIFICATE, with_promoted),
        healths=of_models(layout.HEALTH, with_promoted),
    output:
        table=fixed("refits.csv"),
        ladder=fixed("refits_ladder.csv"),
        models=fixed("refits.yaml"),
        receipt=published("refit"),
    log:
        text=published_log("refit"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/studies_refit.py"


rule tension:
    """Tabulate the tension of each dataset with the rest."""
    input:
        **own_theory(lambda wildcards: PLAN.in_tension),
        published=ladder_before(*layout.STUDY_FILES["tension"]),
        data=shared(layout.DATA),
        fit=of_models(layout.MERGED_FIT, lambda: [PLAN.in_tension]),
        certificates=of_models(layout.CERTIFICATE, left_out),
        healths=of_models(layout.HEALTH, left_out),
    output:
        table=fixed("tension.csv"),
        receipt=published("tension"),
    log:
        text=published_log("tension"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/studies_tension.py"


rule foresee:
    """Predict all the data from one model's fit to an earlier part of them."""
    input:
        **LIKELIHOOD,
        health=own(layout.HEALTH),
        fit=own(layout.MERGED_FIT),
    output:
        foreseen=layout.FORESEEN,
    log:
        **logs("foresee", layout.FORESEEN),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/studies_foresee.py"


rule future:
    """Show how fits to earlier parts of the data predicted the later ones."""
    input:
        **T0,
        published=ladder_before(*layout.STUDY_FILES["future"]),
        tolerances=earlier_tolerances,
        certificates=of_models(layout.CERTIFICATE, earlier),
        healths=of_models(layout.HEALTH, earlier),
        foreseen=of_models(layout.FORESEEN, earlier),
    output:
        table=fixed("future.csv"),
        pdf=fixed("future.pdf"),
        png=fixed("future.png"),
        receipt=published("future"),
    log:
        text=published_log("future"),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/studies_future.py"


rule standard_fits:
    """Fit the real data, the L1 pseudo-data and the foreign truths by the standard methods."""
    input:
        **LIKELIHOOD,
        **foreign_fits([PLAN.studied]),
        posterior=standard_posterior,
        l1=drawn_batches,
    output:
        tables=directory(layout.STANDARD_FITS),
    log:
        **logs("standard_fits", layout.STANDARD_FITS),
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(fits=STANDARD_FITS),
    script:
        "../scripts/studies_standard_fits.py"


rule methods:
    """Show the bands and the coverage of the Hessian and the replica method beside ours."""
    input:
        published=ladder_before(*layout.STUDY_FILES["methods"]),
        ladder=shared(layout.LADDER),
        standard_fits=of_models(layout.STANDARD_FITS, lambda: [PLAN.studied]),
    output:
        table=fixed("methods.csv"),
        bands=fixed("methods_bands.csv"),
        pdf=fixed("methods.pdf"),
        png=fixed("methods.png"),
        receipt=published("methods"),
    log:
        text=published_log("methods"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/studies_methods.py"


rule forecast:
    """Reweight the draws with pseudo-data for a planned measurement."""
    input:
        tables=planned_tables,
        published=ladder_before(*layout.STUDY_FILES["forecast"]),
        ladder=shared(layout.LADDER),
        posteriors=of_models(layout.POSTERIOR),
    output:
        bands=fixed("forecast.csv"),
        models=fixed("forecast_models.csv"),
        receipt=published("forecast"),
    log:
        text=published_log("forecast"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/studies_forecast.py"
