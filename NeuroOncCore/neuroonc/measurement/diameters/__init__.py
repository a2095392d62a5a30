"""The two perpendicular diameters of one lesion, measured on its own grid."""
