"""The limits on what experiments/theory.py, forecast.py and global_data.py measure."""

import numpy as np
import pandas as pd
import pytest

from experiments import forecast, global_data, theory

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("here")]


def test_a_sampled_alpha_s_agrees_with_a_scan_of_fixed_ones():
    sampled, scan = theory.alpha_s_scan()
    assert scan["share_at_an_end"] < 0.02
    for name in ("log_z", "mean"):
        error = np.hypot(sampled[f"{name}_err"], scan[f"{name}_err"])
        assert sampled[name] == pytest.approx(scan[name], abs=3 * error)
    assert sampled["interpolation_error"] < 0.1
    assert sampled["if_halved"] > 1


def test_shifted_data_move_the_pdfs_as_the_tables_at_another_alpha_s_do():
    table = pd.DataFrame(theory.shifted_refits())
    assert (table.error < 0.05).all()  # which is the noise of a refit's mean
    assert (table.moved > 0.5).all()


def test_planted_values_are_covered():
    table = pd.DataFrame(theory.planted_theory())
    pulls = (table["mean"] - table.truth).abs() / table.sd
    for _, own in pulls.groupby(table.name == "alpha_s"):
        assert (own < 2).mean() > 0.75
        assert (own < 1).mean() > 0.35
    # The control: another experiment's truth is not covered.
    others = np.roll(table.truth, table.name.nunique())
    assert ((table["mean"] - others).abs() / table.sd < 2).mean() < 0.75


def test_the_ladder_finds_a_planted_correction_and_no_absent_one():
    gaps = pd.DataFrame(theory.planted_twists()).set_index("twists").delta_log_z
    assert gaps["planted"].min() > 2.5
    assert gaps["absent"].max() < 0


def test_a_forecast_is_confirmed_by_refits():
    table = pd.DataFrame(forecast.forecast_refits()).set_index("quantity")
    evidences, bands = table[table.error.notna()], table[table.error.isna()]
    assert set(bands.status) == {"reweighted"}
    assert list(bands.refitted) == pytest.approx(list(bands.reweighted), rel=0.15)
    assert bands.refitted["u(0.01)"] < 0.85  # or no change at all would pass too
    assert ((evidences.refitted - evidences.reweighted).abs() < 3 * evidences.error).all()


def test_each_class_of_data_narrows_what_it_is_known_to_measure():
    table = pd.DataFrame(global_data.data_classes())
    widths = table.set_index(["data", "probe"]).half_width
    fixed_target, hera, neutrinos, drell_yan, colliders = map(widths.get, global_data.CLASSES)
    assert table.datasets_left.iloc[-1] == 0
    assert hera["g(0.001)"] < fixed_target["g(0.001)"] / 2
    assert neutrinos["s + sbar(0.02)"] < hera["s + sbar(0.02)"]
    assert drell_yan["dbar - ubar(0.2)"] < neutrinos["dbar - ubar(0.2)"] / 2
    assert colliders["d_v(0.1)"] < drell_yan["d_v(0.1)"]
