"""The works that one run rests on, and no others.

Only what is in the tables' key may decide here, which leaves out the config's `lhapdf`.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from ...config import Config, DatasetConfig
from ...data.nnpdf import package_folder
from ...data.nnpdf_files import read_yaml
from ...posterior.pdf import X_OF_THE_LHC
from ...theory.layout import named_files
from ...theory.providers import choice
from ...theory.reactions import find_reaction
from .message import TO_CITE, Message

Work = tuple[str, str]  # a thing that was used, and what to cite for it
Tables = Mapping[str, pd.DataFrame]

CT18 = "Hou et al., arXiv:1912.10053"
HERAPDF = "H1 and ZEUS, arXiv:1506.06042"
NNPDF = "Ball et al., arXiv:2109.02653"
PINEAPPL = "Carrazza et al., arXiv:2008.12789"
FORMS = {
    "les_houches": "Alekhin et al., arXiv:hep-ph/0601012; Colibri, github.com/HEP-PBSP/colibri",
    "herapdf": f"HERAPDF2.0: {HERAPDF}",
    "msht20": "MSHT20: Bailey et al., arXiv:2012.04684",
    "bernstein": f"after CT18: {CT18}",
    "abmp": "after ABMP16: Alekhin et al., arXiv:1701.05838",
}
TRUTHS = {
    "CT18": CT18,
    "MSHT (FPPDF)": "FPPDF, github.com/FPPDF/fppdf",
    "MSTW2008": "Martin, Stirling, Thorne and Watt, arXiv:0901.0002",
    "HERAPDF2.0": HERAPDF,
}
ARXIV_NUMBER = re.compile(r"arxiv\.org/(?:abs|pdf)/([a-z-]+/\d{7}|\d{4}\.\d{4,5})")
HEPDATA_RECORD = re.compile(rb"10\.17182/hepdata\.\d+")


def paper_of(name: str) -> str:
    """As nnpdf-data gives it. Its `journal` is passed over: that of BCDMS's deuteron is wrong."""
    path = package_folder() / "commondata" / name.rpartition("_")[0] / "metadata.yaml"
    metadata = read_yaml(path)
    links = [(metadata.get(key) or {}).get("url") or "" for key in ("arXiv", "iNSPIRE", "hepdata")]
    if number := ARXIV_NUMBER.search(links[0]):
        return f"arXiv:{number[1]}"
    others = [link.removeprefix("https://") for link in links[1:] if link.startswith("http")]
    return others[0] if others else "the experiment's paper, which nnpdf-data does not name"


def _source_of(entry: DatasetConfig) -> str:
    if entry.nnpdf:
        return paper_of(entry.nnpdf)
    if not entry.hepdata:
        return "the source of your table"
    # HEPData's CSV files state their record, and its YAML files do not.
    found = (HEPDATA_RECORD.search(Path(name).read_bytes()) for name in entry.hepdata)
    records = dict.fromkeys(f", doi:{record[0].decode()}" for record in found if record)
    return f"the experiment's paper, and its record in HEPData{''.join(records)}"


def _data(config: Config) -> Iterator[Work]:
    datasets: dict[str, list[str]] = {}
    for entry in config.datasets:
        datasets.setdefault(_source_of(entry), []).append(entry.label)
    for paper, labels in datasets.items():
        yield ", ".join(labels), paper
    if any(entry.nnpdf for entry in config.datasets):
        yield "NNPDF's curation of the data", NNPDF


def _theory(config: Config, tables: Tables) -> Iterator[Work]:
    theories = [config.under(model.theory).theory for model in config.models]
    providers = [choice.provider_for(entry, config.theory.folder) for entry in config.datasets]
    reactions = [
        find_reaction(entry.nnpdf or entry.observable or "")
        for entry, provider in zip(config.datasets, providers, strict=True)
        if provider is choice.BUILT_IN_DIS
    ]
    currents = {reaction.current for reaction in reactions if reaction}
    evolves = config.bands.q or config.foreign_truths.realisations
    has_luminosities = "datasets" in tables and tables["datasets"].x_min.min() <= X_OF_THE_LHC
    if evolves or has_luminosities or not all(entry.fk for entry in config.datasets):
        yield "hoppet", "Salam and Rojo, arXiv:0804.3755; Karlberg et al., arXiv:2510.09310"
    if currents and any(theory.target_mass for theory in theories):
        yield "Target-mass corrections", "Schienbein et al., arXiv:0709.1775"
    if currents and any(theory.heavy_quarks == "fonll" for theory in theories):
        yield "FONLL", "Forte, Laenen, Nason and Rojo, arXiv:1001.2312"
        if currents - {"CC"}:
            yield "Heavy quarks in the neutral current", "Hekhorn, arXiv:1910.01536"
        if "CC" in currents:
            yield "Charm in the charged current", "Glück et al., arXiv:hep-ph/9603304"
    if any(theory.scale_variations for theory in theories):
        yield "Uncertainties from scale variations", "NNPDF, arXiv:1906.10698"
    if choice.BUILT_IN_DRELL_YAN in providers:
        yield "Drell-Yan rapidity distributions", "Anastasiou et al., arXiv:hep-ph/0312266"
    files = [name for entry in config.datasets for name in entry.own_tables]
    named = [path for entry in config.datasets for path in named_files(entry, config.theory.folder)]
    if any(entry.grid for entry in config.datasets) or any(
        ".pineappl" in str(name) for name in (*files, *named)
    ):
        yield "PineAPPL", PINEAPPL
    if named or files:
        yield "Tables and C-factors", "the calculations behind those that you supplied"


def _protons(config: Config, tables: Tables) -> Iterator[Work]:
    truths = set(tables["foreign_truths_each"].truth if "foreign_truths_each" in tables else [])
    forms = [model.form for model in config.models]
    forms += [config.t0.form] if config.t0.from_a_form else []
    forms += [form for form in FORMS if f"{form} draw 1" in truths]
    for form in dict.fromkeys(forms):
        if form in FORMS:
            yield f"The form {form}", FORMS[form]
    for truth, work in TRUTHS.items():
        if truth in truths:
            yield f"{truth}, as a planted proton", work
    sets = [*config.bands.compare, *(config.foreign_truths.lhapdf if truths else [])]
    names = [Path(folder).name for folder in sets] + ["of t0"] * bool(config.t0.lhapdf)
    for name in dict.fromkeys(names):
        yield f"The PDF set {name}", "the paper that its authors ask for"


def _methods(config: Config, tables: Tables) -> Iterator[Work]:
    yield "Nested sampling", "Skilling, Bayesian Analysis 1 (2006) 833"
    yield "dynesty", "Speagle, arXiv:1904.02180; Koposov et al., doi:10.5281/zenodo.3348367"
    if config.t0.from_a_form or config.t0.lhapdf:
        yield "The t0 covariance", "Ball et al., arXiv:0912.2276"
    if "tarp" in set(tables["certificates"].gate):
        yield "The calibration test TARP", "Lemos et al., arXiv:2302.03026"
    ranked = tables["ladder"].query("status == 'ranked'")
    if (ranked.kernel == "map").any():
        yield "The map that straightens the posterior", "Bardsley et al., arXiv:1903.00870"
    if not ranked.empty:
        yield "Sequential Monte Carlo", "Del Moral et al., arXiv:cond-mat/0212648"
    if len(ranked) > 1:
        yield "The scale of evidence", "Trotta, arXiv:0803.4089"
    if "inclusion" in tables:
        yield "Model reduction", "Friston and Penny, NeuroImage 56 (2011) 2089"
    yield "Snakemake", "Mölder et al., F1000Research 10 (2021) 33"


def citations(config: Config, tables: Tables) -> list[Message]:
    """Under headings: each thing that was used, with the work to cite for it."""
    works = (
        _data(config),
        _theory(config, tables),
        _protons(config, tables),
        _methods(config, tables),
    )
    return [
        Message(heading, *work) for heading, own in zip(TO_CITE, works, strict=True) for work in own
    ]
