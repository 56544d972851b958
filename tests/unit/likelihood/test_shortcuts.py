"""What saves a job time gives what the long way gives, and a damaged cache is not trusted."""

import gc
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from chain import Chain
from partonladder.files import digest, remembered
from partonladder.forms.catalogue import code_digest
from partonladder.likelihood.simd import compile_map, compile_with_xla
from partonladder.provenance import code
from partonladder.theory import ensemble, evolution
from partonladder.theory.settings import Settings
from toys import ROOT, benchmark_pdf, command, tiny_project


def never(*_):
    raise AssertionError("it should have been remembered")


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-1] + b"?"])
def test_a_damaged_cache_is_made_again(tmp_path, damage):
    path = tmp_path / "cache"
    assert remembered(path, lambda: b"first") == remembered(path, never) == b"first"
    path.write_bytes(damage(path.read_bytes()))
    assert remembered(path, lambda: b"second") == remembered(path, never) == b"second"


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert remembered(tmp_path / "file/cache", lambda: b"made") == b"made"


def test_a_stages_digest_is_remembered_by_its_bytes(tmp_path, monkeypatch):
    source = tmp_path / "a.py"
    monkeypatch.setattr(code, "PACKAGE", tmp_path)
    monkeypatch.setattr(code, "files_of", lambda _: [source])
    in_a_new_job = code._source_digest.__wrapped__
    expected = {}
    for text in ("a = 1", "a = 2"):
        source.write_text(text)
        expected[text] = digest([code_digest(source)])
        assert in_a_new_job("data") == expected[text]
    source.write_text("a = 1")
    monkeypatch.setattr(code.catalogue, "source_digest", never)
    assert in_a_new_job("data") == expected["a = 1"] != expected["a = 2"]


def test_stored_xla_code_serves_only_the_same_program(tmp_path, monkeypatch):
    x = np.linspace(0, 1, 5000)
    nudged = x.copy()
    nudged[2500] += 1e-9  # deep inside a constant too large for a printout to show

    def run(constant, cache=tmp_path):
        return np.asarray(compile_with_xla(lambda v: jnp.exp(v) * constant, x, cache)(x))

    fresh = run(x, None)
    assert fresh == pytest.approx(np.exp(x) * x, rel=1e-14)
    assert (run(x) == fresh).all()
    assert list(np.flatnonzero(run(nudged) != fresh)) == [2500]
    monkeypatch.setattr(jax.stages.Lowered, "compile", never)
    assert (run(x) == fresh).all()


def test_a_models_curves_are_compiled_once_for_each_set_of_x(here, monkeypatch):
    model = Chain(tiny_project(here)).fitter().model
    theta = model.prior.theta(np.zeros((1, model.dimension)))
    x = np.array([0.1, 0.2])
    first, other = model.curves(x, theta), model.curves(2 * x, theta)
    assert other[..., 0] == pytest.approx(first[..., 1])
    monkeypatch.setattr("partonladder.likelihood.model.in_batches", never)
    assert (model.curves(x.copy(), theta) == first).all()


@pytest.mark.parametrize("function", [jnp.exp, jnp.sin], ids=["compiled", "left to XLA"])
def test_compiling_leaves_the_garbage_collector_on(function):
    program = compile_map(lambda _, row: function(row), {}, 1)
    assert program({}, np.ones((1, 1))).item() == pytest.approx(function(1.0).item())
    assert gc.isenabled()


def test_a_job_that_does_not_sample_does_not_import_dynesty():
    modules = "partonladder.provenance.store, partonladder.fit.checkup"
    command(
        ROOT, sys.executable, "-c", f"import sys, {modules}; assert 'dynesty' not in sys.modules"
    )


def test_a_function_that_calls_back_into_python_is_not_stored(tmp_path):
    x = np.arange(3.0)
    compiled = compile_with_xla(lambda v: jax.pure_callback(np.square, x, v), x, tmp_path)
    assert list(compiled(x)) == [0, 1, 4]
    assert not list(tmp_path.iterdir())


def test_evolving_a_basis_is_evolving_each_draw(monkeypatch):
    """At leading order, which starts at once and is as linear as any."""
    evolution.start(Settings(), 1e-3, 100, loops=1)
    input_x = evolution.input_x()
    a, b = np.random.default_rng(0).normal(0, 0.2, (2, 250, 9, 1))
    xf = benchmark_pdf(input_x) * input_x**a * (1 - input_x) ** b
    x, q = np.array([1e-3, 0.1, 0.8]), np.array([3.0, 100])
    direct = ensemble.evolve_each(input_x, xf[:20], x, q)
    assert len(ensemble._span(xf)[1]) < len(xf)
    assert ensemble.evolve_all(input_x, xf, x, q)[:20] == pytest.approx(direct, rel=1e-9, abs=1e-15)
    monkeypatch.setattr(ensemble, "RANK_CUTOFF", 1e-4)
    assert ensemble.evolve_all(input_x, xf, x, q)[:20] != pytest.approx(direct, rel=1e-9, abs=1e-15)
