"""Publishing replaces and removes only what it wrote."""

import shutil
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from partonladder.errors import InputError
from partonladder.provenance.owned import OwnedFiles
from partonladder.provenance.published import publish
from partonladder.provenance.receipt import Receipt, digests_in
from toys import ROOT

FIRST, SECOND = "1" * 16, "2" * 16
NAMES = ["ladder.csv", "tension.csv", "figures/a.pdf", "figures/b.pdf", "lhapdf/set/set.info"]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def run(results, rule, key, files):
    """As a job does."""
    shutil.rmtree(finished := results / ".unfinished", ignore_errors=True)
    write(finished, files)
    outputs = {name: {name: digest} for name, digest in digests_in(finished, finished).items()}
    publish(finished, results, receipt := results / f"store/receipts/{rule}.{key}.json")
    Receipt(rule, "", [], outputs, 0).write(receipt)


def shown(results):
    names = (path.relative_to(results) for path in results.rglob("*") if path.is_file())
    visible = [name for name in names if not str(name).startswith((".", "store"))]
    return {str(name): (results / name).read_text() for name in visible}


some_names = st.sets(st.sampled_from(NAMES), min_size=1)


@given(own=st.sets(st.sampled_from(NAMES), max_size=2), runs=st.lists(some_names, max_size=4))
def test_the_folder_holds_the_users_files_and_those_of_the_last_run_that_was_not_refused(own, runs):
    with TemporaryDirectory() as folder:
        write(results := Path(folder), users := dict.fromkeys(own, "mine"))
        last = {}
        for number, names in enumerate(runs):
            files = dict.fromkeys(names, f"run {number}")
            if names & own:
                with pytest.raises(InputError, match="is in the way"):
                    run(results, "publish", f"{number:016}", files)
            else:
                run(results, "publish", f"{number:016}", last := files)
            assert shown(results) == users | last


def test_another_config_withdraws_the_studies_and_anything_new_withdraws_the_archive(tmp_path):
    run(tmp_path, "publish", FIRST, {"ladder.csv": "1", "lhapdf/old/old.info": "1"})
    run(tmp_path, "archive", FIRST, {"archive.tar.gz": "1"})
    run(tmp_path, "tension", FIRST, {"tension.csv": "1"})
    run(tmp_path, "publish", FIRST, {"ladder.csv": "1"})
    assert shown(tmp_path) == {"ladder.csv": "1", "tension.csv": "1"}
    assert not (tmp_path / "lhapdf").exists()
    run(tmp_path, "publish", SECOND, {"ladder.csv": "2"})
    assert shown(tmp_path) == {"ladder.csv": "2"}
    assert [path.name for path in tmp_path.glob("store/receipts/*")] == [f"publish.{SECOND}.json"]


def test_what_the_user_wrote_into_a_published_file_is_never_lost(tmp_path):
    run(tmp_path, "publish", FIRST, {"ladder.csv": "1", "figures/a.pdf": "1"})
    for key, edit in ((SECOND, "edited"), (FIRST, "edited again")):
        write(tmp_path, {"ladder.csv": edit, "figures/a.pdf": "restyled"})
        run(tmp_path, "publish", key, {"ladder.csv": "2"})
    assert shown(tmp_path) == {"ladder.csv": "2", "figures/a.pdf": "restyled"}
    kept = shown(tmp_path / "store/edited")
    assert kept == {"1/ladder.csv": "edited", "2/ladder.csv": "edited again"}


@pytest.mark.parametrize("lost", ["store", ".published"])
def test_either_the_records_or_the_receipts_show_whose_a_file_is(tmp_path, lost):
    run(tmp_path, "publish", FIRST, {"ladder.csv": "1", "fits/old.h5": "1"})
    run(tmp_path, "a_study_that_is_gone", FIRST, {"gone.csv": "1"})
    shutil.rmtree(tmp_path / lost)
    run(tmp_path, "publish", SECOND, {"ladder.csv": "2"})
    assert shown(tmp_path) == {"ladder.csv": "2"}


def test_the_last_releases_results_are_replaced_whole(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/aabb267.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    write(results := tmp_path / "results", {"latex/mine.tex": "mine"})
    run(results, "publish", FIRST, {"ladder.csv": "1", "fits/free.h5": "1"})
    left = {name: text for name, text in shown(results).items() if "/.snakemake" not in name}
    assert left == {"ladder.csv": "1", "fits/free.h5": "1", "latex/mine.tex": "mine"}


@pytest.mark.parametrize(
    "make",
    [
        lambda results: (results / "figures").write_text("a file where a folder must go"),
        lambda results: (results / "ladder.csv").mkdir(),
        lambda results: (results / "ladder.csv").symlink_to("nowhere"),
    ],
)
def test_anything_else_that_is_in_the_way_is_refused_before_a_file_moves(tmp_path, make):
    make(tmp_path)
    with pytest.raises(InputError, match="is in the way"):
        run(tmp_path, "publish", FIRST, dict.fromkeys(["a.csv", "ladder.csv", "figures/a.pdf"], ""))
    assert not (tmp_path / "a.csv").exists()


def test_a_result_is_refused_as_an_input_by_any_path_but_a_copy_is_not(here):
    run(here / "scratch", "publish", FIRST, {"lhapdf/set/set.info": "1"})
    (here / "results").symlink_to("scratch")
    (here / "linked").symlink_to("results/lhapdf/set")
    (here / "link.info").symlink_to("linked/set.info")
    write(here, {"results/mine.csv": "", "results/lhapdf/copy/set.info": "1"})
    owned = OwnedFiles(Path("results"))
    owned.refuse_as_inputs(["results/mine.csv", "results/lhapdf/copy/set.info"])
    for name in (
        *("results/lhapdf/set/set.info", here / "scratch/lhapdf/set/set.info"),
        *("linked/set.info", "link.info", "linked/../set/set.info", "results/store/theory/a.h5"),
    ):
        with pytest.raises(InputError, match="is one of the results"):
            owned.refuse_as_inputs([name])
