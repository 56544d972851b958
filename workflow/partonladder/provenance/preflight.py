"""The checks of users' files that are quick enough to make before any job starts."""

from ..config.models import USUAL_FREEDOM
from ..data.load import check_data_files
from ..files import digest
from ..forms.check import Curves, at_a_few_x, check_finite, check_form, is_users_own
from ..studies.planned import read_planned
from ..theory.checks import check_coupling
from ..theory.review import check_tables
from ..theory.settings import Settings
from .plan import Plan
from .set_checks import check_sets


def _check_forms(plan: Plan) -> None:
    """Users' forms in full, and shipped ones where the config changes them."""
    t0 = plan.config.t0
    # Rungs that differ only in their theory share a form key, and so one check.
    models = [
        (f"model {m.name}", m.config, m.form, m.prior, m.recipe, m.form_key) for m in plan.models
    ]
    reference = [("t0", t0, *plan.inputs.form(t0, {}), "t0")] if t0.from_a_form else []
    checked = set()
    compiled: dict[str, Curves] = {}
    for label, spec, form, prior, recipe, form_key in (*models, *reference):
        # The quadrature of a flexible form's sum rules suits smooth forms and usual priors.
        unusual = spec.freedom and (
            spec.prior or spec.options or not form.smooth or spec.freedom > USUAL_FREEDOM
        )
        own = is_users_own(spec.form, form) or unusual
        identity = digest([recipe["form"], form_key if unusual else None])
        if own and identity not in checked:
            check_form(spec.form, form, prior)
            checked.add(identity)
        elif own or spec.prior or spec.options:
            alike = digest([identity, prior.fixed])
            curves_of = compiled.setdefault(alike, at_a_few_x(form, prior.fixed))
            check_finite(spec.form, label, curves_of, prior)


def check_files(plan: Plan) -> None:
    """Raises an InputError that names the file."""
    check_tables(plan.config, check_data_files(plan.config))
    read_planned(plan.config)
    check_coupling(Settings.of(plan.config.theory))
    check_sets(plan.config)
    _check_forms(plan)
