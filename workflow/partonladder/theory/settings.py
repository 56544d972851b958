"""The physical constants and choices that every prediction depends on."""

from dataclasses import dataclass
from typing import Literal, Self

from ..config import TheoryConfig

Z_MASS = 91.1876  # GeV
W_MASS = 80.398
UNREACHED_MASS = 1e9  # GeV: the threshold of a quark that never becomes a parton


@dataclass(frozen=True)
class Settings:
    """Scales and pole masses in GeV. At most four flavours are active at q0."""

    q0: float = 1.65  # where the PDFs are parametrized
    alpha_s: float = 0.118
    alpha_s_scale: float = 91.2  # where αs has that value
    masses: tuple[float, float, float] = (1.51, 4.92, 172.5)  # charm, bottom, top
    target_mass: float = 0.938  # 0 switches the target-mass corrections off
    heavy_quarks: Literal["massless", "fonll"] = "fonll"  # in DIS
    sin2_theta_w: float = 0.23126  # in the couplings of the Z, in DIS
    order: Literal["nlo", "nnlo"] = "nnlo"  # of the evolution, and of DIS
    max_flavours: int = 5  # in the PDFs and in the running of αs

    @property
    def thresholds(self) -> tuple[float, float, float]:
        """The scales from which charm, bottom and top are partons."""
        charm, bottom, top = self.masses
        return charm, bottom, top if self.max_flavours == 6 else UNREACHED_MASS

    @property
    def has_charm_at_q0(self) -> bool:
        """From the charm mass itself, hoppet evolves three flavours and makes charm of them."""
        return self.q0 > self.masses[0]

    @property
    def loops(self) -> int:
        """The order as hoppet counts it: its leading order is 1."""
        return {"nlo": 2, "nnlo": 3}[self.order]

    @classmethod
    def of(cls, theory: TheoryConfig) -> Self:
        """Those of a config's `theory` section. A sampled αs is at the middle of its range."""
        return cls(
            q0=theory.q0,
            alpha_s=theory.central_alpha_s,
            alpha_s_scale=theory.alpha_s_scale,
            masses=theory.masses,
            target_mass=theory.target_mass,
            heavy_quarks=theory.heavy_quarks,
            sin2_theta_w=theory.sin2_theta_w,
            order=theory.order,
            max_flavours=theory.max_flavours,
        )
