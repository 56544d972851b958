"""theory.max_flavours is one scheme for the coupling, the draws and the tables."""

import json

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import grids
from partonladder.config import TheoryConfig, parse_config
from partonladder.errors import InputError
from partonladder.posterior.observables import theory_in
from partonladder.posterior.pdf import Pdf
from partonladder.posterior.pdf_warnings import silenced
from partonladder.theory.operator import HARD_PARTONS, operators
from partonladder.theory.providers.tables.cards import compare_card
from partonladder.theory.providers.tables.description import from_pineappl
from partonladder.theory.settings import Settings
from posteriors import posterior, varied_pdf
from toys import default_config

Q = 3000.0  # GeV


def two_loop_coupling(alpha_s, start, end, flavours):
    def slope(_, a):
        return -(11 - 2 / 3 * flavours) * a**2 - (102 - 38 / 3 * flavours) * a**3

    span = 2 * np.log([start, end])
    return 4 * np.pi * solve_ivp(slope, span, [alpha_s / (4 * np.pi)], rtol=1e-9, atol=0).y[0, -1]


@pytest.mark.parametrize(("keys", "flavours"), [({}, 5), ({"max_flavours": 6}, 6)])
def test_grids_and_draws_evolve_with_the_same_flavours(keys, flavours):
    theory = TheoryConfig(order="nlo", **keys)
    x = np.array([0.05, 0.3])
    (for_grids,) = operators(Settings.of(theory), [(Q, x)])
    at_top = two_loop_coupling(0.118, 91.2, 172.5, 5)
    expected = two_loop_coupling(at_top, 172.5, Q, flavours)
    assert for_grids.alpha_s == pytest.approx(expected, rel=1e-5)

    with silenced():
        pdf = Pdf.of("toy", posterior(theory=theory.model_dump(mode="json")))
        gluon, top = (pdf.xf(parton, x, Q)[0] for parton in "gt")
    by_grids = np.tensordot(for_grids.matrix(), varied_pdf(for_grids.nodes)[0], 2)
    assert gluon == pytest.approx(by_grids[HARD_PARTONS.index("g")], rel=1e-3)
    assert (top > 0).tolist() == [flavours == 6] * 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"theory": {"max_flavours": 4}}, "theory.max_flavours"),
        ({"theory": {"max_flavours": 7}}, "theory.max_flavours"),
        ({"theories": {"six": {"max_flavours": 6}}}, "every model has the same max_flavours"),
    ],
)
def test_a_ladder_has_five_or_six_flavours_throughout(changes, message):
    with pytest.raises(InputError, match=message):
        parse_config(default_config(**changes))


@pytest.mark.parametrize(("theirs", "ours"), [(5, 6), (6, 5)])
def test_a_table_with_other_flavours_is_refused_if_it_reaches_above_the_top_mass(theirs, ours):
    def check(q2, flavours):
        metadata = {"theory": json.dumps(grids.CARD | {"MaxNfPdf": theirs}), "x1_label": "Q2"}
        card = from_pineappl(metadata, np.full((1, 1, 2), q2)).card
        return compare_card("table", card, Settings(max_flavours=flavours))

    assert check(170**2, ours) == check(175**2, theirs) == []
    with pytest.raises(InputError, match=f"theory.max_flavours is {ours}"):
        check(175**2, ours)


def test_a_grid_that_needs_top_as_a_parton_is_refused_with_six_flavours(here, monkeypatch):
    monkeypatch.setitem(grids.CHANNELS, 1, [[([21], 1.0), ([-6], 1.0)]])
    path = grids.save(grids.make_grid(1, hadrons=(2212,), q=(100.0, 400.0)), "top")
    with pytest.raises(InputError, match="top.pineappl.lz4 has channels that start from a top"):
        theory_in(path, Settings(max_flavours=6))
