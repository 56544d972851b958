# All models together.


rule ladder:
    """Rank the models by evidence, and weigh them."""
    input:
        data=shared(layout.DATA),
        certificates=of_models(layout.CERTIFICATE),
        healths=of_models(layout.HEALTH),
        explanations=of_models(layout.EXPLANATION),
    output:
        ladder=layout.LADDER,
    log:
        **logs("ladder", layout.LADDER),
    priority: 1
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/ranking_ladder.py"


rule tables:
    """The bands and their average, the audit of the priors, the band's coverage and the verdict."""
    input:
        **PROBLEM,
        **foreign_fits(PLAN.models),
        ladder=shared(layout.LADDER),
        fits=of_models(layout.MERGED_FIT),
        posteriors=of_models(layout.POSTERIOR),
        means=of_models(layout.REFIT_MEANS, refitted),
        explanations=of_models(layout.EXPLANATION),
    output:
        tables=directory(layout.TABLES),
    log:
        **logs("tables", layout.TABLES),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/results_tables.py"


rule draw:
    """The figures and the page."""
    input:
        tables=shared(layout.TABLES),
    output:
        report=report(
            directory(layout.REPORT),
            "../report/figure.rst",
            category="Figures",
            patterns=["figures/{name}.png"],
        ),
    log:
        **logs("draw", layout.REPORT),
    priority: 1
    conda:
        "../../envs/partonladder.yaml"
    resources:
        mem_mb=megabytes,
        runtime=minutes(),
    script:
        "../scripts/report_draw.py"


rule publish:
    """Show this config's results under their fixed names."""
    input:
        tables=shared(layout.TABLES),
        report=shared(layout.REPORT),
    output:
        ladder=report(fixed("ladder.csv"), "../report/ladder.rst", category="Tables"),
        certificates=report(
            fixed("certificates.csv"), "../report/certificates.rst", category="Tables"
        ),
        bands=report(fixed("bands.csv"), "../report/bands.rst", category="Tables"),
        audit=fixed("audit.csv"),
        timings=fixed("timings.csv"),
        report=fixed("report.html"),
        manifest=fixed(layout.MANIFEST.name),
        receipt=published("publish"),
    log:
        text=published_log("publish"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/export_publish.py"


rule verdict:
    """Fail the run, after everything is written, if a model is not ranked."""
    input:
        ladder=shared(layout.LADDER),
        published=shared(layout.PUBLISHED, rule="publish"),
    output:
        receipt=published("verdict"),
    log:
        text=published_log("verdict"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/export_verdict.py"


rule archive:
    """Pack what a paper should deposit."""
    input:
        published=ladder_before(layout.ARCHIVE.name),
        studies=studies_to_archive,
    output:
        archive=fixed(layout.ARCHIVE.name),
        receipt=published("archive"),
    log:
        text=published_log("archive"),
    localrule: True
    conda:
        "../../envs/partonladder.yaml"
    script:
        "../scripts/export_archive.py"
