# How a rule names its inputs.


def keys_decide():
    """May Snakemake ignore the files' times?

    It then passes no rerun on to later jobs. So it may not if the user forces a rule, or if its own
    triggers are on, as they are by default in a workflow that loads this one as a module.
    """
    asked = workflow.dag_settings
    forced = asked.forcerun or asked.forcetargets or asked.forceall
    # These are None where nothing is run, as for --summary.
    running = workflow.execution_settings
    trusts_outputs = running is None or running.ignore_incomplete
    return set(asked.rerun_triggers) == {RerunTrigger.MTIME} and trusts_outputs and not forced


@cache
def discard_untrusted():
    """Once, as Snakemake starts to plan. While it reads the rules, it does not say what for."""
    if workflow.execution_settings and not (workflow.dryrun or workflow.touch):
        STORE.discard_untrusted()


@cache
def was_stored(path):
    """When this run first asked."""
    return STORE.on_disk(path).exists()


def keyed(paths):
    """What this run has yet to make is not ancient.

    After a checkpoint Snakemake plans anew. It would then drop all that waits for a job whose
    ancient output is in place but whose end it has not yet seen, and report success (`update_needrun`
    in its dag.py, version 9.27).
    """
    discard_untrusted()
    if isinstance(paths, list):
        return [keyed(path) for path in paths]
    path = STORE.stand_in(paths) if PRETENDING else paths
    return ancient(path) if keys_decide() and was_stored(path) else path


def shared(pattern, **others):
    """An input that no one model owns."""
    return lambda wildcards: keyed(STORE.path(pattern, **others))


def own(pattern):
    """An input of the job's own model."""
    return lambda wildcards: keyed(STORE.path(pattern, STORE.find(wildcards)))


def of_models(pattern, models=lambda: PLAN.models, **others):
    """An input of each model."""
    return lambda wildcards: keyed([STORE.path(pattern, model, **others) for model in models()])


def own_theory(model_of):
    """What a job reads to meet the data under one model's theory."""

    def path(pattern, key, otherwise=None):
        def find(wildcards):
            model = model_of(wildcards)
            chosen = pattern if key in model.keys else otherwise
            return keyed(STORE.path(chosen, model)) if chosen else []

        return find

    return {
        "own_theory": path(layout.THEORY, "theory"),
        "own_t0": path(layout.VARIED_T0, "varied", otherwise=layout.T0),
        "coupling": path(layout.COUPLING, "coupling"),
        "tolerance": path(layout.TOLERANCE, "tolerance"),
    }


def coupling_check(wildcards):
    model = STORE.find(wildcards)
    sampled = "coupling" in model.theory.keys
    return keyed(STORE.path(layout.COUPLING_CHECK, model)) if sampled else []


def central_tables(wildcards):
    return keyed(STORE.path(layout.THEORY, **STORE.find_theory(wildcards).keys))


def users_files(names):
    """Their contents are in the keys. Snakemake would take a brace in a name for a wildcard."""
    paths = [os.path.abspath(name) for name in names if name]
    return ancient([path for path in paths if "{" not in path])


# What a job reads to meet the data.
T0 = {"data": shared(layout.DATA), "theory": shared(layout.THEORY), "t0": shared(layout.T0)}
PROBLEM = T0 | {"tolerance": shared(layout.TOLERANCE)}
LIKELIHOOD = {"data": shared(layout.DATA)} | own_theory(STORE.find)
if CONFIG.positivity.structure_functions:
    LIKELIHOOD["positivity"] = shared(layout.POSITIVITY)
MOST_FOREIGN_FITS = len(CONFIG.foreign_truths.lhapdf) + CONFIG.foreign_truths.realisations
# Twenty replicas take no longer than one sampled fit.
STANDARD_FITS = (1 + CONFIG.closure.realisations + MOST_FOREIGN_FITS) * (
    1 + CONFIG.studies.replicas // 20
)


def shorter_batch(wildcards):
    """When closure.realisations is raised, the last batch starts from the fits that it had."""
    model = STORE.find(wildcards)
    start = {"truth": wildcards.truth, "first": int(wildcards.first)}
    ends = [last for last in STORE.l1_batch_ends(model, **start) if last < int(wildcards.last)]
    if not ends or not keys_decide():
        return []
    return keyed(STORE.path(layout.L1_FITS, model, **start, last=ends[-1]))


def drawn_batches(wildcards):
    return keyed(STORE.l1_batches(STORE.find(wildcards), DRAWN))


def planted_batches(wildcards):
    model = STORE.find(wildcards)
    return keyed(STORE.l1_batches(model, truth_label(model))) if model.config.truth else []


def admission(wildcards):
    """The certificate. A new one of the same model need not repeat what an earlier one admitted.

    The ladder still asks the new one.
    """
    model = STORE.find(wildcards)
    admitted = STORE.holds(STORE.file(layout.MODES, model))
    if admitted and keys_decide() and not STORE.holds(STORE.file(layout.CERTIFICATE, model)):
        return []
    return keyed(STORE.path(layout.CERTIFICATE, model))


def real_runs(wildcards):
    model = STORE.find(wildcards)
    return keyed([STORE.path(layout.REAL_RUN, model, run=i) for i in range(CONFIG.health.runs)])


def refitted():
    return [model for model in PLAN.models if model.name in PLAN.at_other_alpha_s]


def tables_at_other_alpha_s(wildcards):
    theories = PLAN.refit_theories(STORE.find(wildcards)).values()
    return keyed([STORE.path(layout.THEORY, **theory.keys) for theory in theories])


def foreign_fits(models):
    """The planted protons and these models' fits to them, unless that stage is switched off."""
    if not CONFIG.foreign_truths.realisations:
        return {}
    return {
        "truths": shared(layout.TRUTHS),
        "foreign": of_models(layout.FOREIGN_FITS, lambda: models),
    }


def ladder_before(*names):
    """For a rule that publishes these files. It waits for `publish`, and overwrites no user's file."""

    def receipt(wildcards):
        with without_traceback():
            OwnedFiles(RESULTS).refuse_to_overwrite(name for name in names if Path(name).suffix)
        return keyed(published("publish"))

    return receipt


def studies_to_archive(wildcards):
    """Those that this run is asked for, by rule or by file. The archive waits for them."""
    asked = " ".join(map(str, workflow.dag_settings.targets))
    return keyed([published(name) for name in layout.STUDY_FILES if name in asked])


def with_promoted():
    checkpoints.promote.get(promotions=PLAN.keys["promotions"])
    return [*PLAN.models, *STORE.promoted()]


def left_out():
    with without_traceback():
        if not PLAN.left_out:
            raise InputError("tension needs at least two datasets")
    return [PLAN.in_tension, *PLAN.left_out]


def earlier():
    with without_traceback():
        if not PLAN.earlier:
            raise InputError("future needs the earlier parts of the data under studies.future")
    return [model for models in PLAN.earlier.values() for model in models]


def earlier_tolerances(wildcards):
    with without_traceback():
        keys = map(PLAN.tolerance_key, earlier_parts(CONFIG).values())
    return keyed([STORE.path(layout.TOLERANCE, tolerance=key) for key in keys])


def standard_posterior(wildcards):
    model = STORE.find(wildcards)
    with without_traceback():
        if model.theory.config.theory.error_scale != "none":
            raise InputError(
                f"{model.name} has an error scale, which replicas cannot fit: set studies.model"
            )
    return keyed(STORE.path(layout.POSTERIOR, model))


def planned_tables(wildcards):
    with without_traceback():
        if not CONFIG.studies.forecast:
            raise InputError("forecast needs a table of planned points under studies.forecast")
    return users_files(entry.table for entry in CONFIG.studies.forecast)
