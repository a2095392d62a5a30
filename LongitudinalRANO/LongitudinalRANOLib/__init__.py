"""The LongitudinalRANO module: its logic, its views and the sections of its panel."""
