"""A centre's meningioma table: which columns may predict, under the names that the product gives them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from neuroonc.clinical.centre_model import RADIOMIC, Variable, spelling
from neuroonc.clinical.meningioma import Site
from neuroonc.errors import InputError, naming
from neuroonc.tables.cells import YES_NO, choose, key, shown
from neuroonc.tables.cohort import Cohort
from neuroonc.tables.leaks import AFTER_SURGERY, IDENTIFIER, leak_by_name, leak_by_values
from neuroonc.tables.patients import OUTCOMES, REMNANT, Patients, read_patients, remnant_ml

MAX_COLUMNS = 2000
MAX_CATEGORIES = 12

# Of features.csv and tumours.csv. Whether a reader edited an outline says nothing about the next tumour.
_RECORDS = (
    *("radiomics_settings", "location_confirmed", "provisional", "edited"),
    *("gtr_probability", "gtr_low", "gtr_high", "basis", "reason"),
)
_COLUMNS = {
    "location": "site, localisation, localization, tumour location, tumor location, tumour site, tumor site",
    "shape": "tumour shape, tumor shape",
    "irregular": "irregular shape, shape irregular, is irregular",
    "basal": "is basal",
    "basal_irregular": "irregular basal",
    "recurrent": "relapse, recurrent tumour, recurrent tumor, is recurrent, first diagnosis or relapse",
    "invasion": "invasive, invasion of sinus artery or bone",
    "volume_ml": ", ".join(
        f"{what} volume {unit}"
        for what in ("", "tumour", "tumor", "preop", "preoperative")
        for unit in ("", "ml", "cm3", "cm³", "cc")
    ),
    "longest_mm": "diameter mm, longest diameter mm, largest diameter mm, max diameter mm, "
    "maximum diameter mm, size mm",
    "sex": "gender",
    "tumour": "tumor",
    **dict.fromkeys(_RECORDS, ""),
}
_RANGES = {"volume_ml": (0, 1000), "longest_mm": (0, 300)}
_SITES = {
    "convexity": "convexity, convex, cerebral convexity",
    "falx": "falx, falcine, parafalcine, falx cerebri",
    "skull-base": "skull-base, sphenoid wing, sphenoid ridge, olfactory groove, planum sphenoidale, "
    "tuberculum sellae, clinoid, anterior skull base, middle skull base",
    "posterior-fossa": "posterior-fossa, cerebellopontine angle, CPA, foramen magnum",
    "other": "other, intraventricular",
    "convexity or falx": "convexity or falx, convexity/falx",
    "skull-base or posterior-fossa": "skull-base or posterior-fossa, skull base/posterior fossa",
}
_FLAGS = {
    "basal": YES_NO,
    "irregular": YES_NO,
    "basal_irregular": YES_NO,
    "shape": {True: "irregular", False: "regular"},
    "invasion": {True: YES_NO[True], False: f"{YES_NO[False]}, none"},
    "recurrent": {
        True: f"{YES_NO[True]}, recurrent, recurrence, relapse",
        False: f"{YES_NO[False]}, primary, first diagnosis",
    },
}
_SEXES = {"female": "female, f, w, woman, weiblich", "male": "male, m, man, männlich"}


@dataclass(frozen=True)
class Column:
    variable: Variable
    values: np.ndarray  # the number, or the place of the category among the levels; NaN where missing

    def features(self) -> dict[str | None, np.ndarray]:
        """By category, or under None for a number. Of two categories, one says it all."""
        levels = list(self.variable.levels)
        if not levels:
            return {None: self.values}
        return {
            level: np.where(np.isnan(self.values), np.nan, self.values == place)
            for place, level in enumerate(levels)
            if place or len(levels) > 2
        }


@dataclass(frozen=True)
class MeningiomaTable:
    patients: Patients
    predictors: list[Column]  # what the product supplies comes first
    ignored: dict[str, str]  # the reason, by heading
    location: Column | None
    sex: Column | None
    remnant_ml: np.ndarray | None
    radiomics_settings: str | None


def read_meningioma_table(
    path: Path, leave_out: Collection[str] = (), keep: Collection[str] = ()
) -> MeningiomaTable:
    """`keep` names columns that only look like leaks."""
    with naming(path.name or str(path)):
        patients = read_patients(path, _COLUMNS)
        table = patients.table
        _check_headings(table)
        unwanted, kept = _named(table, leave_out), _named(table, keep)
        ignored = {
            name: reason
            for name in table.cells
            if (reason := "left out by you" if name in unwanted else _reason(name, name in kept))
        }
        ignored.pop(patients.outcome)
        wanted = [name for name in table.cells if name not in (*ignored, patients.outcome)]
        columns = _with_site_and_shape({name: _read(table, name) for name in wanted}, table)
        _check_no_copies(table, list(columns.values()))
        for name, column in columns.items():
            trusted = name in kept or name in _COLUMNS or bool(RADIOMIC.fullmatch(name))
            if reason := _unusable(column, None if trusted else patients.complete):
                ignored[name] = reason
        usable = [column for name, column in columns.items() if name not in ignored and name not in unwanted]
        if not usable:
            raise InputError(
                "no column can predict. Add location, shape, or other facts known before surgery."
            )
        return MeningiomaTable(
            patients,
            sorted(usable, key=lambda column: column.variable.name not in _COLUMNS),
            {table.headings.get(name, name): reason for name, reason in ignored.items()}
            | dict.fromkeys(table.unnamed_columns, "it has no heading"),
            columns.get("location"),
            columns.get("sex"),
            remnant_ml(table) if REMNANT in table.cells.keys() - unwanted else None,
            _radiomics_settings(table),
        )


def _check_headings(table: Cohort) -> None:
    if len(table.cells) > MAX_COLUMNS:
        raise InputError(f"{len(table.cells)} columns are over the limit of {MAX_COLUMNS}.")
    first: dict[str, str] = {}
    for name in table.cells:
        if (other := first.setdefault(spelling(name), name)) != name:
            raise InputError(f"the columns {shown(other)} and {shown(name)} are too alike. Rename one.")


def _named(table: Cohort, given: Collection[str]) -> set[str]:
    names = {spelling(name): name for name in ("basal", "irregular", "basal_irregular")}
    names |= {spelling(text): name for name, heading in table.headings.items() for text in (name, heading)}
    for text in given:
        if spelling(text) not in names:
            raise InputError(f"there is no column {shown(text)}. Check its spelling.")
    return {names[spelling(text)] for text in given}


def _reason(name: str, kept: bool) -> str | None:
    if name in OUTCOMES:
        return AFTER_SURGERY
    if name == "tumour":
        return IDENTIFIER
    if name in _RECORDS or name.casefold().startswith("diagnostics_"):
        return "a record of the measurement, or its prediction"
    return None if kept or name in _COLUMNS or RADIOMIC.fullmatch(name) else leak_by_name(name)


def _read(table: Cohort, name: str) -> Column:
    if name == "location":
        return _location(table)
    if name in _FLAGS:
        return _flag(name, table.yes_no(name, _FLAGS[name]))
    if name in _RANGES or RADIOMIC.fullmatch(name) or table.is_numeric(name):
        values = table.numbers(name, _RANGES.get(name, (-1e100, 1e100)))
        known = values[~np.isnan(values)]
        if name not in _RANGES and not RADIOMIC.fullmatch(name) and np.isin(known, (0, 1)).all():
            return _flag(name, values)
        span = (float(known.min()), float(known.max())) if len(known) else None
        return Column(Variable(name, {}, span), values)
    texts = set(map(key, filter(None, table.cells[name])))
    if texts <= set(map(key, ",".join(YES_NO.values()).split(","))):
        return _flag(name, table.yes_no(name))
    if name == "sex" and texts <= set(map(key, ",".join(_SEXES.values()).split(","))):
        return _categories(name, table.read(name, lambda text: choose(text, name, _SEXES)), _SEXES)
    first: dict[str, str] = {}
    return _categories(name, table.read(name, lambda t: first.setdefault(spelling(t), t.casefold())), {})


def _flag(name: str, values: np.ndarray) -> Column:
    levels = {"no": YES_NO[False].split(", ")[1:], "yes": YES_NO[True].split(", ")[1:]}
    return Column(Variable(name, levels, None), values)


def _categories(name: str, texts: list[str | None], spellings: Mapping[str, str]) -> Column:
    places = {level: place for place, level in enumerate(sorted(set(filter(None, texts))))}
    levels = {level: spellings.get(level, "").split(", ")[1:] for level in places}
    return Column(Variable(name, levels, None), np.array([places.get(t or "") for t in texts], dtype=float))


def _location(table: Cohort) -> Column:
    """If some rows pool two sites, as published counts do, all rows must."""
    sites = table.read("location", lambda text: choose(text, "the site", _SITES))
    pools = {
        site: level for level in set(filter(None, sites)) if " or " in level for site in level.split(" or ")
    }
    spellings = {level: f"{level}, {level.replace(' or ', ', ')}" for level in pools.values()}
    return _categories("location", [site and pools.get(site, site) for site in sites], spellings)


def _with_site_and_shape(columns: dict[str, Column], table: Cohort) -> dict[str, Column]:
    """Adds the terms of the published model, and fills the gaps in those that the table has."""
    flags: dict[str, np.ndarray] = {
        name: columns.pop(name).values
        for name in ("basal", "irregular", "basal_irregular")
        if name in columns
    }

    def add(name: str, values: np.ndarray, source: str) -> None:
        given = flags.get(name, values)
        if len(differing := np.flatnonzero(given + values == 1)):
            raise InputError(f"line {table.lines[differing[0]]}: '{name}' contradicts {source}. Correct one.")
        flags[name] = np.where(np.isnan(given), values, given)

    if location := columns.get("location"):
        basal = [Site(level.split(" or ")[0]).basal for level in location.variable.levels]
        add(
            "basal",
            np.array([*basal, np.nan])[np.nan_to_num(location.values, nan=-1).astype(int)],
            "the location",
        )
    if "shape" in columns:
        add("irregular", columns.pop("shape").values, "the shape")
    if {"basal", "irregular"} <= flags.keys():
        either_not = (flags["basal"] == 0) | (flags["irregular"] == 0)
        add("basal_irregular", np.where(either_not, 0, flags["basal"] * flags["irregular"]), "site and shape")
    return {name: _flag(name, values) for name, values in sorted(flags.items())} | columns


def _unusable(column: Column, complete: np.ndarray | None) -> str | None:
    """With the outcome, its values are searched for a leak too."""
    known = column.values[~np.isnan(column.values)]
    if 2 * len(known) < len(column.values):
        return "more than half of its cells are empty"
    if len(np.unique(known)) < 2:
        return "the same for every patient"
    if len(column.variable.levels) > MAX_CATEGORIES:
        return f"text with more than {MAX_CATEGORIES} categories"
    if complete is None:
        return None
    return next(filter(None, (leak_by_values(v, complete) for v in column.features().values())), None)


def _check_no_copies(table: Cohort, columns: list[Column]) -> None:
    """Two patients never agree on many measurements, so this finds a repeat that has no ID."""
    measured = [c.values for c in columns if RADIOMIC.fullmatch(c.variable.name)]
    first: dict[bytes, int] = {}
    for line, row in zip(table.lines, np.transpose(measured), strict=False):
        if len(set(row[~np.isnan(row)])) >= 10 and first.setdefault(row.tobytes(), line) != line:
            raise InputError(f"lines {first[row.tobytes()]} and {line} have the same features. Remove one.")


def _radiomics_settings(table: Cohort) -> str | None:
    digests = list(dict.fromkeys(text.lower() for text in table.cells.get("radiomics_settings", []) if text))
    if len(digests) > 1:
        raise InputError(
            f"the features were made with different settings, {shown(digests[0])} and {shown(digests[1])}. "
            "Compute them all with one."
        )
    return digests[0] if digests else None
