"""What the views show: the two visits side by side, or the one before surgery with its evidence."""

import numpy as np

from GliomaEORLib.layout import LAYOUT, PLANNING
from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.labels import Region
from neuroonc.measurement.case import POST, PRE, VISIT_NAMES
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.views import InputView, InputViews, SliceViews, extent_mm, show_only_in

PAIR, PLAN = SliceViews(LAYOUT), SliceViews(PLANNING)
TUMOUR, EVIDENCE = PLANNING.slices
PLANNING_PLANES = "Axial", "Coronal"
SURFACES = {PRE: ([0.9, 0.82, 0.65], 0.3), POST: (STYLES["enhancing"].colour, 1.0)}  # colour and opacity


def input_views(logic: GliomaEORLogic) -> InputViews | None:
    """The two visits' chosen scans side by side, or one visit's in two planes."""
    found = []
    for key, title in VISIT_NAMES.items():
        if sequence := logic.inputs.reference(key):
            found.append(
                (
                    logic.inputs.node(key, sequence),
                    (title, _day(logic.inputs.when(key)), sequence.display_name),
                )
            )
    if len(found) == 1:
        return InputViews(PLANNING, tuple(InputView(*found[0], plane) for plane in PLANNING_PLANES))
    return InputViews(LAYOUT, tuple(InputView(*each) for each in found)) if found else None


def open_views(logic: GliomaEORLogic) -> None:
    """Switches to the module's layout, zooms to the tumour, and goes to the slice of the largest remnant."""
    if logic.planning:
        PLAN.open(PLANNING_PLANES, one_study=True)
    else:
        PAIR.open(["Axial", "Axial"], linked=logic.assessment().case.registration is not None)
    keys = [key for key, nodes in logic.visits.items() if nodes.stored and _names(logic, key)]
    largest = {key: max(logic.lesions(key), key=lambda each: each.mask.ml, default=None) for key in keys}
    for key in keys:
        align(logic, key)
        jump(logic, key, logic.visits[key].visit().record.grid.corners().mean(0), centred=True)
    for key in reversed(keys):  # linked views end on the tumour before surgery
        if lesion := largest[key]:
            jump(logic, key, lesion.mask.grid.corners().mean(0), centred=True)
            for name in _names(logic, key):
                _views(logic).zoom_to_lesion(name, extent_mm(lesion.mask))
    for key in keys:
        if lesion := largest[key]:
            jump(logic, key, lesion.point_ras)
    draw_surfaces(logic, logic.basis.region)
    models = [logic.visits[key].node("surface") for key in keys]
    if model := next((model for model in models if model and model.GetPolyData().GetNumberOfPoints()), None):
        PAIR.frame(model)


def align(logic: GliomaEORLogic, key: str) -> None:
    for name in _names(logic, key):
        _views(logic).align(name, logic.visits[key])


def jump(logic: GliomaEORLogic, key: str, point_ras: np.ndarray, *, centred: bool = False) -> None:
    for name in _names(logic, key):
        _views(logic).jump(name, logic.visits[key], point_ras, centred=centred)


def show_scans(logic: GliomaEORLogic, scan: str) -> None:
    shown = {name: n for key, n in logic.visits.items() if n.stored for name in _names(logic, key)}
    _views(logic).show(shown, logic.stored_visits, scan)


def head_views(logic: GliomaEORLogic, scan: str) -> None:
    for key, nodes in logic.visits.items():
        for name in _names(logic, key):
            if nodes.stored:
                heading = VISIT_NAMES[key], _day(logic.date(key)), nodes.scan_name(scan)
                _views(logic).head(name, nodes.scan(scan), *heading)
            else:
                _views(logic).head(name, None, VISIT_NAMES[key], "no scan")


def show_disagreement(logic: GliomaEORLogic, region: Region, shown: bool) -> None:
    for key, nodes in logic.visits.items():
        node = nodes.disagreement(region) if shown and nodes.stored else nodes.node("disagreement")
        show_only_in(node, [_views(logic).node(name) for name in _names(logic, key)] if shown else [])


def draw_surfaces(logic: GliomaEORLogic, region: Region) -> None:
    for key, nodes in logic.visits.items():
        if nodes.stored and PAIR.other:
            show_only_in(nodes.surface(region, *SURFACES[key]), [PAIR.other] if _names(logic, key) else [])


def _day(when: str | None) -> str | None:
    return when and when[: len("YYYY-MM-DD")]


def _views(logic: GliomaEORLogic) -> SliceViews:
    return PLAN if logic.planning else PAIR


def _names(logic: GliomaEORLogic, key: str) -> list[str]:
    """The slice views that show this visit."""
    if logic.planning:
        return [TUMOUR, EVIDENCE] if key == PRE else []
    return [list(LAYOUT.slices)[key == POST]]
