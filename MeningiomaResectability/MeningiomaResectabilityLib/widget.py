"""The panel: one page of the wizard at a time."""

from functools import partial
from typing import Any

import slicer

from MeningiomaResectabilityLib.inputs import STUDY
from MeningiomaResectabilityLib.layout import LAYOUTS
from MeningiomaResectabilityLib.logic import MeningiomaResectabilityLogic
from MeningiomaResectabilityLib.result_section import ResultSection
from MeningiomaResectabilityLib.steps import TITLES, Step
from MeningiomaResectabilityLib.wizard import Wizard
from neuroonc.imaging.sequences import Sequence
from neuroonc.labels import EACH_LABEL
from neuroonc.reporting.meningioma import size_line
from NeuroOncSlicer.form import SCHEME_NAMES, Form
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.study_nodes import BRAIN_MASK, LABELS
from NeuroOncSlicer.views import InputViews
from NeuroOncSlicer.widgets import quietly

ROLES = (Sequence.T1C, Sequence.T1, LABELS, BRAIN_MASK)
SCHEMES = {None: SCHEME_NAMES[None], EACH_LABEL: "Each label is one tumour"} | SCHEME_NAMES


class Panel(ModulePanel):
    layouts = LAYOUTS

    def __init__(self, ui: Any, logic: MeningiomaResectabilityLogic) -> None:
        super().__init__(ui, logic)
        self.wizard, self._result = Wizard(self), ResultSection(self)
        self._options = Form(self, logic.inputs.set_options, choices={"scheme": SCHEMES}, ticks=("aligned",))
        for role in ROLES:
            getattr(ui, role).setMRMLScene(slicer.mrmlScene)
            self.on(
                getattr(ui, role), "nodeActivated(vtkMRMLNode*)", partial(logic.inputs.choose, STUDY, role)
            )

    def show_inputs(self) -> tuple[str | None, str | None, list[str]]:
        inputs = self.logic.inputs
        inputs.assign_by_name()
        for role in ROLES:
            with quietly(getattr(self.ui, role)) as selector:
                selector.setCurrentNode(inputs.node(STUDY, role))
        self._options.show(inputs.options)
        self.wizard.take_marks()
        changed = "The scans or the model have changed since. The first step's Next prepares them anew."
        return None, self.wizard.missing, [changed] * self.logic.inputs_changed

    def show_result(self) -> list[str]:
        self.logic.nodes.scan()  # if it has been deleted, this says why the wizard is back at the start
        self.wizard.refresh()
        number, step = self.logic.tumours.current.number, self.wizard.step
        mass = self.logic.nodes.masses().get(number)
        self.ui.live.text = size_line(mass) if mass else ""
        if step is not Step.RESULT:
            self.ui.caveats.text = ""
            return []
        tumours = self.logic.assessment().tumours
        self._result.refresh(current := next(each for each in tumours if each.tumour.number == number))
        self.ui.confirm.text = (
            f"I have reviewed {'all the tumours' if tumours[1:] else 'the outline'} and confirm this"
        )
        return ["provisional"] * bool(current.doubts) + ["of the earlier scans"] * self.logic.inputs_changed

    def show_sections(self, has_result: bool, running: bool) -> None:
        ui, step = self.ui, self.wizard.step
        ui.title.text = f"Step {step} of {len(Step)}: {TITLES[step]}"
        for each in Step:
            getattr(ui, f"{each.name.lower()}_page").visible = each is step
        ui.scans_page.enabled = ui.export_section.enabled = not running
        # The last step has the tools too, so that a correction shows in the result.
        ui.review_page.visible = ui.review_page.enabled = ui.card.visible = step >= Step.REVIEW
        ui.review_advice.visible = step is Step.REVIEW
        for widget in (ui.headline, ui.review_status, ui.confirm, ui.export_section):
            widget.visible = step is Step.RESULT
        ui.view_bar.visible, ui.tumour_bar.visible = step > Step.SCANS, step >= Step.POINT
        ui.live.visible = step >= Step.REVIEW
        ui.tumour_bar.enabled = not self.logic.saving  # it and Back cancel whatever is running
        ui.back.enabled, ui.run.visible = step > Step.SCANS and not self.logic.saving, step < Step.RESULT

    def input_views(self) -> InputViews | None:
        if views := self.wizard.input_views():
            self.wizard.views.hide_result()
        return views

    def open_views(self) -> None:
        self.wizard.views.open_on_head()
        self.wizard.look_at_tumour()

    def release(self) -> None:
        self.wizard.release()
        self._result.release()

    def forget_inputs(self) -> None:
        self.ui.value.text = ""

    def on_run(self) -> None:
        self.attempt(self.wizard.next)

    def exit(self) -> None:
        super().exit()
        self.wizard.leave_step()
