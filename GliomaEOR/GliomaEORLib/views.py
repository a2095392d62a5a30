"""What the views show."""

import numpy as np
import slicer

from GliomaEORLib.layout import LAYOUT
from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.labels import Region
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting.resection import Assessment
from neuroonc.reporting.styles import STYLES
from NeuroOncSlicer.views import SliceViews, show_only_in

VIEWS = SliceViews(LAYOUT)
LABELS = dict(zip((PRE, POST), LAYOUT.slices, strict=True))
SURFACES = {PRE: ([0.9, 0.82, 0.65], 0.3), POST: (STYLES["enhancing"].colour, 1.0)}  # colour and opacity


def open_views(logic: GliomaEORLogic, result: Assessment) -> None:
    """Switch to the module's layout, and look at the largest remnant, or else at the tumour."""
    VIEWS.open(linked=result.case.registration is not None)
    for key, visit in result.case.visits.items():
        VIEWS.align(LABELS[key], logic.visits[key])
        VIEWS.jump(LABELS[key], logic.visits[key], visit.record.grid.corners().mean(0), centred=True)
    for key in result.case.visits:
        if lesions := result.lesions(key):
            VIEWS.jump(LABELS[key], logic.visits[key], max(lesions, key=lambda each: each.mask.ml).point_ras)
    draw_surfaces(logic, result.verdict.basis.region)
    _frame_three_d(logic)


def show_scans(logic: GliomaEORLogic, scan: str) -> None:
    VIEWS.show(
        {LABELS[key]: nodes for key, nodes in logic.visits.items() if nodes.stored}, logic.stored_visits, scan
    )


def show_disagreement(logic: GliomaEORLogic, region: Region, shown: bool) -> None:
    for key, nodes in logic.visits.items():
        node = nodes.disagreement(region) if shown and nodes.stored else nodes.node("disagreement")
        show_only_in(node, [VIEWS.node(LABELS[key])] if shown else [])


def draw_surfaces(logic: GliomaEORLogic, region: Region) -> None:
    for key, nodes in logic.visits.items():
        if nodes.stored and VIEWS.lower:
            show_only_in(nodes.surface(region, *SURFACES[key]), [VIEWS.lower])


def _frame_three_d(logic: GliomaEORLogic) -> None:
    view = VIEWS.lower
    models = [nodes.node("surface") for nodes in logic.visits.values()]
    model = next((model for model in models if model and model.GetPolyData().GetNumberOfPoints()), None)
    if not view or not model:
        return
    view.SetBoxVisible(False)
    view.SetAxisLabelsVisible(False)
    view.SetBackgroundColor(0.08, 0.09, 0.12)
    view.SetBackgroundColor2(0.2, 0.22, 0.28)
    view.SetOrientationMarkerType(view.OrientationMarkerTypeAxes)
    bounds = [0.0] * 6
    model.GetRASBounds(bounds)
    centre, size = np.reshape(bounds, (3, 2)).mean(1), np.ptp(np.reshape(bounds, (3, 2)), axis=1).max()
    if camera := slicer.modules.cameras.logic().GetViewActiveCameraNode(view):
        camera.SetFocalPoint(centre.tolist())
        camera.SetPosition((centre + max(size, 30) * np.array([0, 2.5, 0.6])).tolist())
        camera.SetViewUp([0, 0, 1])
        camera.ResetClippingRange()
