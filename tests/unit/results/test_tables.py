import io
import re

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from partonladder.files import slug
from partonladder.results.formats import as_csv, as_latex


@given(
    st.lists(st.text(min_size=1) | st.sampled_from(["A", "a", "../a", "a/b", "a_b"]), unique=True)
)
def test_file_names_are_plain_and_distinct_in_any_letter_case(names):
    assert all(re.fullmatch(r"[A-Za-z0-9][\w-]*", slug(name), re.ASCII) for name in names)
    assert len({slug(name).lower() for name in names}) == len(names)


def test_a_name_is_never_a_formula_but_a_negative_number_stays_a_number():
    text = as_csv(pd.DataFrame({"model": ["=1+1", 'a,"b"', "@x"], "log_z": [-1.5, None, 2]}))
    table = pd.read_csv(io.StringIO(text))
    assert (list(table.model), table.log_z[0]) == (["'=1+1", 'a,"b"', "'@x"], -1.5)


def test_a_name_is_never_a_latex_command():
    assert r"{[}\textbackslash{}input\{x\} \& \$a\_1\% \\" in as_latex(
        pd.DataFrame({"model": [r"[\input{x} & $a_1%"]})
    )
