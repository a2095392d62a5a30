"""Tables for the studies of resection, made from the papers' published figures."""

import csv

import numpy as np

from neuroonc.clinical.resectability import FEATURES, PUBLISHED

BASAL = "skull_base_or_posterior_fossa"
# Site, irregular, gross total, and how many of Musigmann's 138 patients.
GROUPS = [
    ("convexity", "", 1, 46),
    ("falx", "", 1, 17),
    (BASAL, 0, 1, 37),
    (BASAL, 0, 0, 10),
    (BASAL, 1, 1, 7),
    (BASAL, 1, 0, 21),
]
PRESENT = np.array([[bool(row >> bit & 1) for bit in range(5)] for row in range(32)])
TRUTH = np.array(PUBLISHED.probabilities)
# Independent features, each in half of the patients: 23% complete resections, to the paper's 24%.
SHARES = np.full(32, 1 / 32)


def write(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def meningiomas(noise=0, seed=0):
    rng = np.random.default_rng(seed)
    patients = [group[:3] for group in GROUPS for _ in range(group[3])]
    return [
        {
            "synthetic_id": f"R{number:03}",
            "location": site,
            "basal": int(site == BASAL),
            "irregular": irregular,
        }
        | {"basal_irregular": int(irregular == 1), "gtr": gtr}
        | {f"noise_{place}": round(value, 4) for place, value in enumerate(rng.normal(size=noise))}
        for number, (site, irregular, gtr) in enumerate(patients, 1)
    ]


def draw_glioblastomas(seed, patients=135):
    """Each patient's combination of features, and whether the resection was complete."""
    rng = np.random.default_rng(seed)
    combinations = rng.choice(32, patients, p=SHARES)
    return combinations, rng.random(patients) < TRUTH[combinations]


def glioblastomas(seed=0):
    return [
        dict(zip(FEATURES, PRESENT[combination].astype(int), strict=True)) | {"gtr": int(complete)}
        for combination, complete in zip(*draw_glioblastomas(seed), strict=True)
    ]


def shuffled(rows, seed=0):
    outcomes = np.random.default_rng([seed, 1]).permutation([row["gtr"] for row in rows])
    return [row | {"gtr": outcome} for row, outcome in zip(rows, outcomes, strict=True)]


def fresh_auc(scores):
    """Of scores by combination, on infinitely many fresh draws."""
    scores = np.asarray(scores)
    complete, incomplete = SHARES * TRUTH, SHARES * (1 - TRUTH)
    wins = (np.sign(scores[:, None] - scores) + 1) / 2
    return complete @ wins @ incomplete / (complete.sum() * incomplete.sum())
