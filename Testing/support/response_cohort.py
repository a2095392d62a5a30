"""Tables for the response study: invented patients, and LUMIERE's ratings."""

import csv
from datetime import date, timedelta

import numpy as np

from support.real import DATA

TABLES = DATA / "tables"


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def invented_visits(patients, seed=0):
    """Remnants that shrink and regrow, measured by a reader, a noisy method, and that method corrected."""
    rng = np.random.default_rng(seed)
    return [row for number in range(patients) for row in _course(f"Invented-{number + 1:02}", rng)]


def _course(name, rng):
    surgery, regrowth = date(2022, 1, 3) + timedelta(int(rng.integers(700))), rng.lognormal(5.2, 0.6)
    survival, dead = round(regrowth + 60 + rng.lognormal(5.6, 0.6)), rng.random() < 0.85
    remnant, doubling = rng.lognormal(0.5, 0.9), rng.uniform(60, 140)
    days = np.cumsum([2, *rng.integers(56, 90, size=8)])
    nadir, progressed = np.inf, False
    for visit, day in enumerate(days[days < survival].tolist()):
        ml = min(remnant * 2 ** (-min(day, regrowth) / 150 + max(day - regrowth, 0) / doubling), 90)
        false_ml = rng.exponential(1.2) * (rng.random() < 0.2)
        reader, measured = round(150 * ml ** (2 / 3) * rng.lognormal(0, 0.08)), ml * rng.lognormal(0, 0.12)
        progressed, nadir = progressed or reader >= 1.25 * nadir, min(nadir, reader)
        specks = rng.random() < 0.2
        yield {
            "patient": name,
            "date": surgery + timedelta(day),
            "reader call": "baseline" if not visit else "PD" if progressed else "SD",
            "reader mm2": reader,
            "reader non-measurable": "yes" if specks else "no",
            "auto mm2": round(160 * (measured + false_ml) ** (2 / 3) * rng.lognormal(0, 0.1)),
            "auto ml": round(measured + false_ml, 2),
            "auto corrected ml": round(measured, 2),
            "auto non-measurable": int(specks and rng.random() < 0.6) + int(false_ml > 0),
            "surgery date": surgery,
            "survival days": survival,
            "dead": "yes" if dead else "no",
        }


def lumiere_visits():
    """Its two tables as one. 'week-061-2' is the second scan of week 61, and is put a day after the first."""
    patients = read_rows(TABLES / "LUMIERE-Demographics_Pathology.csv")
    survival = {row["Patient"]: row["Survival time (weeks)"] for row in patients}
    rows = []
    for row in read_rows(TABLES / "LUMIERE_RANO_ratings.csv"):
        week, scan = map(int, [*row.pop("Date").split("-"), "1"][1:3])
        rows.append(row | {"day": 7 * week + scan - 1, "survival weeks": survival[row["Patient"]]})
    return sorted(rows, key=lambda row: (row["Patient"], row["day"]))
