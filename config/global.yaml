# 3,258 points that need no download: deep-inelastic scattering, and the built-in Drell-Yan.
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
  - {nnpdf: DYE605_Z0_38P8GEV_DW_PXSEC, variant: legacy, name: E605}
  - {nnpdf: DYE866_Z0_800GEV_PXSEC, variant: legacy, name: E866 p}
  - {nnpdf: DYE866_Z0_800GEV_DW_RATIO_PDXSECRATIO, variant: legacy, name: E866 d/p}
  - {nnpdf: CDF_Z0_1P96TEV_ZRAP, variant: legacy, name: CDF Z}
  - {nnpdf: D0_Z0_1P96TEV_ZRAP, variant: legacy, name: D0 Z}

models: [flexible]

# A fit's cost is in proportion to this. Raise it for smaller errors on ln Z.
sampler: {live_points: 200}

# For `partonladder run future`.
studies:
  future:
    before HERA: [SLAC, BCDMS, NMC, CHORUS, E605, E866]
