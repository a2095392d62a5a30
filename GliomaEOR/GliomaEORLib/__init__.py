"""The GliomaEOR module: its logic, its views and the sections of its panel."""
