"""A set of the average with two more members, at a lower and a higher αs.

That is LHAPDF's convention for an ErrorType that ends in "+as" (Buckley et al., arXiv:1412.7420).
The library then adds the variation to the PDF uncertainty in quadrature.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from ..config import Lhapdf
from ..files import link
from ..posterior.evolved import Q_MAX, X_MIN
from ..posterior.pdf import Pdf
from ..posterior.variations import AlphaSVariations
from ..theory import evolution
from . import lhapdf
from .description import index_with_alpha_s


def varied_members(pdf: Pdf, variations: AlphaSVariations) -> list[lhapdf.Member]:
    """The models keep their weights. Each one's mean evolves with its own theory, at the new αs."""
    theories = lhapdf.theories_of(pdf)
    scales = lhapdf.inner_scales(*theories)
    shares = np.array(pdf.counts) / sum(pdf.counts)
    members = []
    started = None
    for place, alpha_s in enumerate(variations.alpha_s):
        xf, couplings = [], []
        for name, settings in zip(pdf.names, theories, strict=True):
            if settings != started:
                evolution.start(started := settings, X_MIN, Q_MAX, exact=False)
            evolution.set_input_scale(replace(settings, alpha_s=alpha_s), settings.q0)
            x = evolution.input_x()
            at_nodes = variations.xf[variations.models.index(name), place]
            evolution.evolve(x, at_nodes @ pdf.posteriors[0].spline.weights(x).T)
            xf.append(evolution.evolved(lhapdf.X, scales))
            couplings.append(lhapdf.couplings(*theories))
        leading = theories[int(shares.argmax())]
        members.append(lhapdf.Member(np.tensordot(shares, xf, 1), shares @ couplings, leading))
    return members


def with_alpha_s(source: Path) -> Path:
    """The folder of the set that adds the variations to this one."""
    return source.with_name(source.name + Lhapdf.WITH_ALPHA_S)


def write_with_alpha_s(source: Path, pdf: Pdf, variations: AlphaSVariations) -> None:
    """Beside the set in `source`, whose files it shares."""
    folder = with_alpha_s(source)
    info = yaml.safe_load((source / f"{source.name}.info").read_text(encoding="utf-8"))
    count = info["NumMembers"]
    for number in range(count):
        link(lhapdf.member_file(source, number), lhapdf.member_file(folder, number))
    for number, member in enumerate(varied_members(pdf, variations), start=count):
        path = lhapdf.member_file(folder, number)
        lhapdf.write_member(path, member, "central", lhapdf.theories_of(pdf), info)
    low, high = variations.alpha_s
    info["SetDesc"] += (
        f" Members {count} and {count + 1} are not among those: they are the means of refits with"
        f" alpha_s = {low:g} and {high:g}."
    )
    info["SetIndex"] = index_with_alpha_s(info["SetIndex"])
    info["ErrorType"] += "+as"
    info["NumMembers"] += 2
    lhapdf.write_info(folder, info)
