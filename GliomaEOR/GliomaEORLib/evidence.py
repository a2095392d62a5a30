"""A feature's line and structure in the views. They are redrawn from the result, and not saved."""

import numpy as np
import scipy
import slicer

from GliomaEORLib.views import EVIDENCE, PLAN, TUMOUR
from neuroonc.imaging.volume import Volume, transform_points
from neuroonc.measurement.resectability_surfaces import Span
from NeuroOncSlicer.markups import add_line, remove_markup
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.surfaces import show_surface
from NeuroOncSlicer.views import name_orientation, show_only_in
from NeuroOncSlicer.visit_nodes import VisitNodes
from NeuroOncSlicer.volumes import add_unsaved, to_world

STRUCTURE_COLOUR, STRUCTURE_OPACITY = [0.2, 0.9, 1.0], 0.35
ACROSS_MM = 130  # of the evidence view


class Evidence:
    def __init__(self) -> None:
        self._line: Node | None = None
        self._model: Node | None = None
        self._structure: Volume | None = None

    def show(self, visit: VisitNodes, span: Span, structure: Volume | None, *, jump: bool) -> None:
        """The evidence view follows the line. The other moves only on `jump`, so that one can paint in it."""
        if not (self._line and self._model and self._line.GetScene() and self._model.GetScene()):
            self.hide()
            self._line, self._model = _add_line(), _add_model()
        views = [PLAN.node(TUMOUR), PLAN.node(EVIDENCE), PLAN.other]
        for node in (self._line, self._model):
            node.SetAndObserveTransformNodeID(visit.scan().GetTransformNodeID())
        if structure and structure is not self._structure:
            self._structure = structure
            show_surface(self._model, structure, STRUCTURE_COLOUR, STRUCTURE_OPACITY)
        show_only_in(self._model, views if structure else [])
        show_only_in(self._line, views)
        if jump or not np.allclose(slicer.util.arrayFromMarkupsControlPoints(self._line), span.ends):
            slicer.util.updateMarkupsControlPointsFromArray(self._line, span.ends)
            self._line.SetNthControlPointLabel(0, f"{span.mm:g} mm")
            self._line.SetNthControlPointLabel(1, "")
            if view := PLAN.node(EVIDENCE):
                _lay_along(view, transform_points(to_world(visit.scan()), span.ends))
            PLAN.zoom(EVIDENCE, ACROSS_MM)
        if jump:
            PLAN.jump(TUMOUR, visit, span.ends.mean(0))

    def hide(self) -> None:
        for node in filter(None, (self._line, self._model)):
            remove_markup(node)
        self._line = self._model = self._structure = None


def _add_line() -> Node:
    line = add_line("Resectability line", [])
    line.SetLocked(True)
    line.GetDisplayNode().SetPointLabelsVisibility(True)
    return line


def _add_model() -> Node:
    model = add_unsaved("vtkMRMLModelNode", "Resectability structure")
    model.CreateDefaultDisplayNodes()
    display = model.GetDisplayNode()
    display.SetSaveWithScene(False)
    display.SetVisibility2D(True)
    display.SetSliceIntersectionThickness(2)
    return model


def _lay_along(view: Node, ends: np.ndarray) -> None:
    """Tilt an axial or coronal slice just so far that the whole line lies in it."""
    along = (ends[1] - ends[0]) / max(np.linalg.norm(ends[1] - ends[0]), 1e-9)
    view.SetOrientation("Axial" if abs(along[2]) < abs(along[1]) else "Coronal")
    to_ras = slicer.util.arrayFromVTKMatrix(view.GetSliceToRAS())
    normal = to_ras[:3, 2]
    tilt = scipy.spatial.transform.Rotation.align_vectors([normal - (normal @ along) * along], [normal])[0]
    to_ras[:3, :3], to_ras[:3, 3] = tilt.as_matrix() @ to_ras[:3, :3], ends.mean(0)
    slicer.util.updateVTKMatrixFromArray(view.GetSliceToRAS(), to_ras)
    view.UpdateMatrices()
    name_orientation(view)
