"""What the views show: the two visits side by side, or the one before surgery with its evidence."""

import numpy as np

from GliomaEORLib.layout import LAYOUT, PLANNING
from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.labels import Region
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.views import SliceViews, show_only_in

PAIR, PLAN = SliceViews(LAYOUT), SliceViews(PLANNING)
TUMOUR, EVIDENCE = PLANNING.slices
SURFACES = {PRE: ([0.9, 0.82, 0.65], 0.3), POST: (STYLES["enhancing"].colour, 1.0)}  # colour and opacity


def open_views(logic: GliomaEORLogic) -> None:
    """Switch to the module's layout, and look at the largest remnant, or else at the tumour."""
    if logic.planning:
        PLAN.open(linked=False)
        if view := PLAN.node(EVIDENCE):
            view.SetOrientation("Coronal")
    else:
        PAIR.open(linked=logic.assessment().case.registration is not None)
    keys = [key for key, nodes in logic.visits.items() if nodes.stored and _labels(logic, key)]
    for key in keys:
        align(logic, key)
        jump(logic, key, logic.visits[key].visit().record.grid.corners().mean(0), centred=True)
    for key in keys:
        if lesions := logic.lesions(key):
            jump(logic, key, max(lesions, key=lambda each: each.mask.ml).point_ras)
    draw_surfaces(logic, logic.basis.region)
    models = [logic.visits[key].node("surface") for key in keys]
    if model := next((model for model in models if model and model.GetPolyData().GetNumberOfPoints()), None):
        PAIR.frame(model)


def align(logic: GliomaEORLogic, key: str) -> None:
    for label in _labels(logic, key):
        _views(logic).align(label, logic.visits[key])


def jump(logic: GliomaEORLogic, key: str, point_ras: np.ndarray, *, centred: bool = False) -> None:
    for label in _labels(logic, key):
        _views(logic).jump(label, logic.visits[key], point_ras, centred=centred)


def show_scans(logic: GliomaEORLogic, scan: str) -> None:
    shown = {label: n for key, n in logic.visits.items() if n.stored for label in _labels(logic, key)}
    _views(logic).show(shown, logic.stored_visits, scan)


def show_disagreement(logic: GliomaEORLogic, region: Region, shown: bool) -> None:
    for key, nodes in logic.visits.items():
        node = nodes.disagreement(region) if shown and nodes.stored else nodes.node("disagreement")
        show_only_in(node, [_views(logic).node(label) for label in _labels(logic, key)] if shown else [])


def draw_surfaces(logic: GliomaEORLogic, region: Region) -> None:
    for key, nodes in logic.visits.items():
        if nodes.stored and PAIR.lower:
            show_only_in(nodes.surface(region, *SURFACES[key]), [PAIR.lower] if _labels(logic, key) else [])


def _views(logic: GliomaEORLogic) -> SliceViews:
    return PLAN if logic.planning else PAIR


def _labels(logic: GliomaEORLogic, key: str) -> list[str]:
    """Of the slice views that show this visit."""
    if logic.planning:
        return [TUMOUR, EVIDENCE] if key == PRE else []
    return [list(LAYOUT.slices)[key == POST]]
