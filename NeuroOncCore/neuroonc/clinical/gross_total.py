"""The chance that a meningioma is resected whole, and the patients behind the figure."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from neuroonc.clinical.centre_model import CentreModel, spelling
from neuroonc.clinical.meningioma import Answers, Shape, Site
from neuroonc.errors import InputError

RECONSTRUCTED = (
    "A logistic model reconstructed from one centre's published counts (Musigmann 2022, 138 patients). "
    "It is not the authors' own model, and has not been validated."
)
HALF_CHI_SQUARE_95 = 1.920729
SHAPE_COLUMNS = {"shape", "irregular", "basal_irregular"}
UNKNOWN_RISKS = {"recurrent": "recurrence", "invasion": "invasion of a sinus, artery or bone"}
ANSWERED_COLUMNS = {"location", "basal", *SHAPE_COLUMNS, *UNKNOWN_RISKS}


@dataclass(frozen=True)
class Estimate:
    probability: float
    low: float  # of the 95% interval
    high: float


@dataclass(frozen=True)
class Group:
    name: str
    gross_total: int
    patients: int

    @property
    def estimate(self) -> Estimate:
        """Firth's fit with its profile interval. The model is saturated, so each group stands alone."""
        from scipy.optimize import brentq  # late, or every job would wait a fifth of a second for it

        whole, left = self.gross_total + 0.5, self.patients - self.gross_total + 0.5
        best = whole / (whole + left)

        def above_limit(p: float) -> float:
            return whole * math.log(p / best) + left * math.log((1 - p) / (1 - best)) + HALF_CHI_SQUARE_95

        return Estimate(best, brentq(above_limit, 1e-12, best), brentq(above_limit, best, 1 - 1e-12))


VAULT = Group("convexity or falx", 63, 63)
BASAL = {
    Shape.REGULAR: Group("skull base or posterior fossa, regular", 37, 47),
    Shape.IRREGULAR: Group("skull base or posterior fossa, irregular", 7, 28),
}
BASAL_POOLED = Group(
    "skull base or posterior fossa, either shape",
    sum(group.gross_total for group in BASAL.values()),
    sum(group.patients for group in BASAL.values()),
)


@dataclass(frozen=True)
class Prediction:
    basis: str
    estimate: Estimate | None = None
    reason: str | None = None  # why there is no estimate
    groups: list[Group] = field(default_factory=list)
    by_shape: dict[Shape, Estimate] = field(default_factory=dict)  # while the shape is open, and matters
    notes: list[str] = field(default_factory=list)


def predict(
    answers: Answers, measured: Mapping[str, float] | None = None, model: CentreModel | None = None
) -> Prediction:
    """By the published counts, or by a centre's model, which may use the `measured` values too."""
    basis, site = describe(model), answers.location
    if site is None:
        return Prediction(basis, reason="The site is needed.")
    found = _by_centre(site, answers, measured or {}, model) if model else _by_counts(site, answers.shape)
    risks = {name: words for name, words in UNKNOWN_RISKS.items() if not (model and name in model.columns)}
    if present := [words for name, words in risks.items() if getattr(answers, name)]:
        reason = f"The model knows nothing of {' or '.join(present)}, so it has no figure for this tumour."
        return Prediction(basis, reason=reason, groups=found.groups)
    if found.reason is None and (
        unasked := [w for name, w in risks.items() if getattr(answers, name) is None]
    ):
        return replace(found, notes=[*found.notes, f"The figure does not hold with {' or '.join(unasked)}."])
    return found


def describe(model: CentreModel | None) -> str:
    if model is None:
        return RECONSTRUCTED
    return (
        f"A centre's own logistic model of {model.counts['all'][1]} patients, on {', '.join(model.columns)}. "
        "On its held-out patients, AUC {:.2f} ({:.2f} to {:.2f}).".format(*model.auc)
        if model.columns
        else "A centre's own model with no terms."
    )


def _by_counts(site: Site, shape: Shape | None) -> Prediction:
    if site is Site.OTHER:
        reason = "The model covers only the convexity, the falx, the skull base and the posterior fossa."
        return Prediction(RECONSTRUCTED, reason=reason)
    if site.basal and shape is None:
        by_shape = {each: group.estimate for each, group in BASAL.items()}
        return Prediction(
            RECONSTRUCTED, BASAL_POOLED.estimate, None, [BASAL_POOLED, *BASAL.values()], by_shape
        )
    group = BASAL[shape] if site.basal and shape else VAULT
    return Prediction(RECONSTRUCTED, group.estimate, groups=[group])


def _by_centre(site: Site, answers: Answers, measured: Mapping[str, float], model: CentreModel) -> Prediction:
    basis = describe(model)
    groups = [
        Group(words, *model.counts[key])
        for key, words in ((site, site.words), ("all", "all sites"))
        if key in model.counts
    ]
    if site not in model.counts and (site is Site.OTHER or len(model.counts) > 1):
        return Prediction(basis, reason="The centre's table has no patient with a tumour at this site.")
    shapes = [answers.shape] if answers.shape else list(Shape)
    cases = {shape: _values(site, replace(answers, shape=shape), measured) for shape in shapes}
    try:
        found = {shape: Estimate(*model.predict(values)) for shape, values in cases.items()}
    except InputError as error:
        return Prediction(basis, reason=str(error), groups=groups)
    notes = model.doubts(cases[shapes[0]])
    if len(set(found.values())) > 1:
        return Prediction(basis, None, "The centre's model needs the shape.", groups, found, notes)
    return Prediction(basis, found[shapes[0]], groups=groups, notes=notes)


def _values(site: Site, answers: Answers, measured: Mapping[str, float]) -> dict[str, float | str]:
    """What is measured or answered wins over what was typed under the same name."""
    irregular = answers.shape is Shape.IRREGULAR
    flags = {"basal": site.basal, "irregular": irregular, "basal_irregular": site.basal and irregular}
    flags |= {name: said for name in UNKNOWN_RISKS if (said := getattr(answers, name)) is not None}
    own: dict[str, float | str] = {"location": site, "shape": str(answers.shape), **measured}
    own |= {name: float(flag) for name, flag in flags.items()}
    taken = set(map(spelling, own))
    return {name: text for name, text in answers.values.items() if spelling(name) not in taken} | own
