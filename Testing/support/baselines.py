"""PyRadiomics' own baseline values for its case brain1."""

import ast
import csv
import json

from support.real import DATA

IMAGE, MASK = DATA / "radiomics/brain1_image.nrrd", DATA / "radiomics/brain1_label.nrrd"
CLASSES = ("firstorder", "shape", "glcm", "glrlm", "glszm", "ngtdm", "gldm")


def baselines(feature_class):
    """For each of its configurations, the settings and the expected values."""
    with (DATA / f"radiomics/baseline_{feature_class}.csv").open(encoding="utf-8") as file:
        rows = {row["featureName"]: row for row in csv.DictReader(file)}
    for name in (name for name in next(iter(rows.values())) if name.startswith("brain1")):
        settings = ast.literal_eval(rows["diagnostics_Configuration_Settings"][name])
        values = {key: float(row[name]) for key, row in rows.items() if key.startswith("original_")}
        yield name, {key: value for key, value in settings.items() if value is not None}, values


def all_classes(configuration):
    """The text of a settings file, and the 107 values that it should give."""
    found = [each for name in CLASSES for each in baselines(name) if each[0] == configuration]
    settings = {key: value for _, own, _ in found for key, value in own.items()}
    expected = {key: value for _, _, values in found for key, value in values.items()}
    return json.dumps({"setting": settings}), expected


def read_features(folder):
    with (folder / "features.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [{key: float(value) for key, value in row.items() if key.startswith("original_")} for row in rows]
