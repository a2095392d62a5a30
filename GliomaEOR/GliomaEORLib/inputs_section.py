"""The panel's Inputs section, with its advanced settings."""

from collections.abc import Callable
from typing import Any

import slicer

from GliomaEORLib.logic import GliomaEORLogic
from neuroonc.errors import InputError
from neuroonc.labels import SCHEMES, Stage
from neuroonc.measurement.case import VISIT_NAMES
from NeuroOncSlicer.study_nodes import ROLES
from NeuroOncSlicer.widgets import quietly

STAGES = {None: "By the dates, or else early", Stage.EARLY: "Early", Stage.FOLLOW_UP: "Follow-up"}
SCHEME_NAMES = {None: "Not named"} | {name: name for name in SCHEMES}
CHOICES: dict[str, dict[Any, str]] = {
    "post_stage": STAGES,
    "pre_scheme": SCHEME_NAMES,
    "post_scheme": SCHEME_NAMES,
}
TICKS = ("aligned", "register_visits")
DATES = ("surgery_date", "scan_date")


class InputsSection:
    """Widgets are named after the option, the fact, or the visit and role that they set."""

    def __init__(self, ui: Any, logic: GliomaEORLogic, changed: Callable[[], None]) -> None:
        self._ui, self._logic, self._changed = ui, logic, changed
        self.date_error: str | None = None
        self._selectors = {(key, role): getattr(ui, f"{key}_{role}") for key in VISIT_NAMES for role in ROLES}
        for slot, selector in self._selectors.items():
            selector.setMRMLScene(slicer.mrmlScene)
            selector.connect("nodeActivated(vtkMRMLNode*)", self._chooser(*slot))
        for name, choices in CHOICES.items():
            getattr(ui, name).addItems(list(choices.values()))
            getattr(ui, name).connect("activated(int)", self._read_options)
        for name in TICKS:
            getattr(ui, name).connect("clicked()", self._read_options)
        for name in DATES:
            getattr(ui, name).connect("editingFinished()", self._read_dates)
        ui.biopsy.connect("clicked(bool)", lambda ticked: logic.set_facts(biopsy=ticked))
        ui.gtr_limit.connect("valueChanged(double)", lambda ml: logic.set_facts(gtr_limit_ml=ml))

    def refresh(self) -> None:
        ui, inputs, facts = self._ui, self._logic.inputs, self._logic.facts
        inputs.assign_by_name()
        for slot, selector in self._selectors.items():
            with quietly(selector):
                selector.setCurrentNode(inputs.node(*slot))
        for name, choices in CHOICES.items():
            getattr(ui, name).currentIndex = list(choices).index(getattr(inputs.options, name))
        for name in TICKS:
            getattr(ui, name).checked = getattr(inputs.options, name)
        for name in DATES:
            if not self.date_error and not getattr(ui, name).modified:
                getattr(ui, name).text = getattr(facts, name) or ""
        ui.biopsy.checked = facts.biopsy
        with quietly(ui.gtr_limit):
            ui.gtr_limit.value = facts.gtr_limit_ml

    def forget(self) -> None:
        self.date_error = None
        for name in DATES:
            getattr(self._ui, name).text = ""

    def _chooser(self, key: str, role: str) -> Callable[[Any], None]:
        return lambda node: self._logic.inputs.choose(key, role, node)

    def _read_options(self) -> None:
        chosen = {
            name: list(choices)[getattr(self._ui, name).currentIndex] for name, choices in CHOICES.items()
        }
        self._logic.inputs.set_options(**chosen, **{name: getattr(self._ui, name).checked for name in TICKS})

    def _read_dates(self) -> None:
        edits = {name: getattr(self._ui, name) for name in DATES}
        try:
            self._logic.set_facts(**{name: edit.text.strip() or None for name, edit in edits.items()})
            self.date_error = None
        except InputError as error:
            self.date_error = str(error)
        for edit in edits.values():
            edit.modified = False
        self._changed()
