# PyRadiomics' settings in Musigmann et al., Sci Rep 2022;12:14043. They give 107 features.
# To use others, copy this file, change it, and name the copy in the panel or with --radiomics-settings.
imageType:
  Original: {}
setting:
  normalize: true
  normalizeScale: 100
  resampledPixelSpacing: [2, 2, 2]
  binWidth: 5
  voxelArrayShift: 300
