# Deep-inelastic scattering from SLAC, BCDMS, NMC, HERA and CHORUS, with NNPDF4.0's cuts.
datasets:
  - {nnpdf: SLAC_NC_NOTFIXED_P_EM-F2, variant: legacy_dw, name: SLAC p}
  - {nnpdf: SLAC_NC_NOTFIXED_D_EM-F2, variant: legacy_dw, name: SLAC d}
  - {nnpdf: BCDMS_NC_NOTFIXED_P_EM-F2, variant: legacy_dw, name: BCDMS p}
  - {nnpdf: BCDMS_NC_NOTFIXED_D_EM-F2, variant: legacy_dw, name: BCDMS d}
  - {nnpdf: NMC_NC_NOTFIXED_P_EM-SIGMARED, name: NMC p}
  - {nnpdf: NMC_NC_NOTFIXED_EM-F2, variant: legacy_dw, name: NMC d/p}
  - {nnpdf: HERA_NC_225GEV_EP-SIGMARED, name: HERA NC e+ 225}
  - {nnpdf: HERA_NC_251GEV_EP-SIGMARED, name: HERA NC e+ 251}
  - {nnpdf: HERA_NC_300GEV_EP-SIGMARED, name: HERA NC e+ 300}
  - {nnpdf: HERA_NC_318GEV_EP-SIGMARED, name: HERA NC e+ 318}
  - {nnpdf: HERA_NC_318GEV_EM-SIGMARED, name: HERA NC e- 318}
  - {nnpdf: HERA_CC_318GEV_EP-SIGMARED, name: HERA CC e+}
  - {nnpdf: HERA_CC_318GEV_EM-SIGMARED, name: HERA CC e-}
  - {nnpdf: HERA_NC_318GEV_EAVG_CHARM-SIGMARED, name: HERA charm}
  - {nnpdf: HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED, name: HERA bottom}
  - {nnpdf: CHORUS_CC_NOTFIXED_PB_NU-SIGMARED, variant: legacy_dw, name: CHORUS nu}
  - {nnpdf: CHORUS_CC_NOTFIXED_PB_NB-SIGMARED, variant: legacy_dw, name: CHORUS nubar}

models:
  - flexible
  # Rigid forms: ranked, but not averaged.
  - {name: herapdf, form: herapdf, weight: 0}
  - {name: bernstein, form: bernstein, weight: 0}
  - {name: msht20, form: msht20, weight: 0}

closure: {realisations: 24}
