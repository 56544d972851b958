# 3,600 points, with NuTeV, the Tevatron and the LHC. `tables` must hold their grids and C-factors:
# see docs/data.md.
theory: {tables: tables}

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
  - {nnpdf: NUTEV_CC_NOTFIXED_FE_NU-SIGMARED, variant: legacy_dw, name: NuTeV nu}
  - {nnpdf: NUTEV_CC_NOTFIXED_FE_NB-SIGMARED, variant: legacy_dw, name: NuTeV nubar}
  - {nnpdf: DYE605_Z0_38P8GEV_DW_PXSEC, variant: legacy}
  - {nnpdf: DYE866_Z0_800GEV_PXSEC, variant: legacy}
  - {nnpdf: DYE866_Z0_800GEV_DW_RATIO_PDXSECRATIO, variant: legacy}
  - {nnpdf: DYE906_Z0_120GEV_DW_PDXSECRATIO, variant: legacy}
  - {nnpdf: CDF_Z0_1P96TEV_ZRAP, variant: legacy}
  - {nnpdf: D0_Z0_1P96TEV_ZRAP, variant: legacy}
  - {nnpdf: D0_WPWM_1P96TEV_ASY, variant: legacy}
  - {nnpdf: ATLAS_DY_7TEV_46FB_CC, variant: legacy}
  - {nnpdf: ATLAS_Z0_7TEV_46FB_CF-Y, variant: legacy}
  - {nnpdf: ATLAS_Z0_7TEV_49FB_HIMASS, variant: legacy}
  - {nnpdf: ATLAS_Z0_8TEV_LOWMASS_M-Y, variant: legacy}
  - {nnpdf: ATLAS_DY_13TEV_TOT}
  - {nnpdf: CMS_WPWM_7TEV_ELECTRON_ASY}
  - {nnpdf: CMS_WPWM_7TEV_MUON_ASY, variant: legacy}
  - {nnpdf: CMS_WPWM_8TEV_MUON_Y, variant: legacy}
  - {nnpdf: LHCB_Z0_7TEV_DIELECTRON_Y}
  - {nnpdf: LHCB_Z0_8TEV_DIELECTRON_Y}
  - {nnpdf: LHCB_DY_7TEV_MUON_Y}
  - {nnpdf: LHCB_Z0_13TEV_DIMUON-Y}
  - {nnpdf: ATLAS_TTBAR_7TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: ATLAS_TTBAR_8TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: ATLAS_TTBAR_13TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: CMS_TTBAR_5TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: CMS_TTBAR_7TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: CMS_TTBAR_8TEV_TOT_X-SEC, variant: legacy}
  - {nnpdf: CMS_TTBAR_13TEV_TOT_X-SEC, variant: legacy}

models: [flexible]

# A fit's cost is in proportion to this. Raise it for smaller errors on ln Z.
sampler: {live_points: 200}

# For `partonladder run future`.
studies:
  future:
    before HERA: [SLAC, BCDMS, NMC, CHORUS, NuTeV, E605, E866]
    before the LHC: [SLAC, BCDMS, NMC, CHORUS, NuTeV, E605, E866, HERA, CDF, D0]
