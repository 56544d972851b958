"""Which changes rerun what: the table in docs/running.md."""

import os
import re
import shutil

import pandas as pd
import pytest
import yaml

from partonladder.files import read_json
from projects import clean_tables, jobs_in
from toys import ROOT, command, snakemake, table_bytes, write_config

CLOSURE = {"tune", "l0", "l1", "coverage", "certify"}
EVERYTHING = CLOSURE | {"search", "fit", "crosscheck", "health", "analysis"}
PUBLISHING = {"publish", "verdict", "all"}
SUMMARIES = PUBLISHING | {"ladder", "tables", "draw"}
PROBLEM = {"data", "theory", "tolerance", "problem"}
BOTH = {"free": EVERYTHING, "pinned": EVERYTHING}
FREE = {"name": "free", "form": "forms.py:Power"}
PINNED = {"name": "pinned", "form": "forms.py:Power", "prior": {"c": 0}}


def planned(folder, *flags):
    return jobs_in(snakemake(folder, "--dry-run", *flags))


def fits(folder):
    """A fit that is copied keeps its time, and one that is sampled gets a new one."""
    paths = folder.glob("results/store/models/**/*.h5")
    return {(p.relative_to(folder).parts[3], p.stem, p.stat().st_mtime_ns) for p in paths}


def change_a_value(folder):
    table = pd.read_csv(data := folder / "data.csv")
    table.loc[3, "value"] *= 1.01
    table.to_csv(data, index=False)
    os.utime(data, (0, 0))


def test_a_run_gives_the_tables_of_the_bare_steps_and_its_copy_needs_nothing(finished, here):
    assert table_bytes(here) == clean_tables(finished)
    assert "Nothing to be done" in snakemake(here)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"models": [FREE, PINNED | {"prior": {"c": 0.1}}]}, {"pinned": EVERYTHING, "": SUMMARIES}),
        ({"cuts": {"q2_min": 45}}, BOTH | {"": PROBLEM | SUMMARIES}),
        ({"seed": 2}, BOTH | {"": SUMMARIES}),
        (
            {"models": [FREE, PINNED, FREE | {"name": "third", "prior": {"b": 3}}]},
            {"third": EVERYTHING, "": SUMMARIES},
        ),
        (
            {"models": [PINNED | {"name": "free"}, FREE | {"name": "b", "weight": 2}]},
            {"": SUMMARIES},
        ),
        (
            {"health": {"runs": 3}},
            dict.fromkeys(BOTH, {"fit", "health", "analysis"}) | {"": SUMMARIES},
        ),
    ],
    ids=["prior", "cuts", "seed", "added", "renamed", "runs"],
)
def test_a_change_of_the_config(finished, here, changes, expected):
    write_config(here, finished | changes)
    assert planned(here) == expected


def test_a_changed_value_in_an_older_file_is_noticed(finished, here):
    change_a_value(here)
    assert planned(here) == BOTH | {"": PROBLEM | SUMMARIES}


def test_spelling_and_times_change_nothing(finished, here):
    text = yaml.safe_dump(finished, sort_keys=True).replace("c: 0\n", "c: 0.0  # fixed\n")
    (here / "config/config.yaml").write_text("# A comment.\n" + text)
    for name in ("data.csv", "fk.h5", "forms.py"):
        (here / name).touch()
    assert planned(here) == {}


def test_a_change_of_our_code_reruns_only_what_it_can_affect(finished, here, tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("workflow", "envs", "profiles"):
        shutil.copytree(ROOT / name, source / name)
    shutil.copy(ROOT / "Snakefile", source)

    def after(file, old, new):
        path = source / "workflow/partonladder" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return jobs_in(command(here, "snakemake", "-s", source / "Snakefile", "--dry-run"))

    assert after("likelihood/t0.py", "t0 did not settle", "t0 is still moving") == {}
    assert after("report/style.py", "#0072B2", "#0072B3") == {"": PUBLISHING | {"draw"}}
    analysed = dict.fromkeys(BOTH, {"analysis"}) | {"": SUMMARIES}
    assert after("ranking/ladder.py", "inconclusive", "undecided") == analysed


def test_more_realisations_sample_only_the_new_ones(finished, here):
    config = finished | {"closure": {"realisations": 4}, "models": [FREE]}
    write_config(here, config)
    before = fits(here)
    assert jobs_in(snakemake(here)) == {"free": {"l1", "coverage", "certify"}, "": SUMMARIES}
    # Up to 0.7% of ensembles need a confirmation, which has fits of its own.
    new = {fit[:2] for fit in fits(here) - before if not fit[1].startswith("confirm")}
    assert new == {("free", "l1-3")}
    assert table_bytes(here) == clean_tables(config)
    write_config(here, finished)  # undone
    assert planned(here) == {"": PUBLISHING}


def test_snakemake_sees_the_fits_and_can_be_told_to_repeat_them(finished, here):
    summary = re.sub(r"-\w{16}\.h5", ".h5", snakemake(here, "--summary"))
    listed = set(re.findall(r"models/(\w+)/\w+/(\S+)\t", summary))
    assert {(m, fit) for m in BOTH for fit in ("real-0.h5", "l0", "l1-prior-0-3")} <= listed
    graph = snakemake(here, "--dag")
    assert all(f"model: {model}" in graph for model in BOTH)
    later = dict.fromkeys(BOTH, {"fit", "health", "analysis"}) | {"": SUMMARIES}
    assert {k: v & later.get(k, v) for k, v in planned(here, "-R", "fit").items()} == later
    (path,) = here.glob("results/store/models/free/*/real-0-*.h5")
    content = path.read_bytes()
    assert "sampling real-0" in snakemake(here, "--force", path.relative_to(here))
    assert path.read_bytes() == content


def test_no_local_rule_samples(finished, here):
    text = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    rules = re.findall(r"^(?:rule|checkpoint) (\w+):\n((?:    .*\n)+)", text, re.MULTILINE)
    local = {name for name, body in rules if "localrule: True" in body}
    assert "certify" in local
    sampled = [p for p in here.glob("results/store/logs/*.log") if "sampling " in p.read_text()]
    samplers = {path.name.partition(".")[0] for path in sampled}
    assert {"tune", "l0", "l1", "fit"} <= samplers
    assert not local & (samplers | {"coverage", "health"})  # these two sample to confirm


@pytest.mark.long
def test_after_each_change_the_tables_are_those_of_a_clean_run(finished, here):
    def run(**changes):
        finished.update(changes)
        write_config(here, finished)
        expected = planned(here)
        printed = snakemake(here)
        assert jobs_in(printed) == expected
        assert table_bytes(here) == clean_tables(finished)
        assert set(read_json(here / "results/manifest.json")["models"]) == {
            model["name"] for model in finished["models"]
        }
        return printed

    run(models=[FREE, PINNED | {"prior": {"c": 0, "a": [0.5, 4], "b": [0.5, 5]}}])
    swapped = PINNED | {"prior": {"c": 0, "a": [0.5, 5], "b": [0.5, 4]}}
    assert "prior of a changed" in run(models=[FREE, swapped])
    change_a_value(here)
    assert "datasets changed" in run(models=[FREE])
    assert "N/d 10.0 → 8.0" in run(cuts={"q2_min": 45})
