"""The wizard's last page: the reader's answers, the probability, and the features."""

from collections.abc import Callable
from functools import partial

import qt
import slicer

from MeningiomaResectabilityLib.logic import RANO
from neuroonc.clinical.meningioma import Shape, Site
from neuroonc.measurement import radiomics
from neuroonc.reporting import meningioma as words
from neuroonc.workflows.meningioma_assessment import typed_columns
from neuroonc.workflows.progress import Progress
from NeuroOncSlicer.dependencies import ensure_radiomics
from NeuroOncSlicer.form import Form
from NeuroOncSlicer.logic import Done
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.widgets import fill_table, prepare_table, show_lines

SITES = {None: "Not confirmed"} | {site: site.words.capitalize() for site in Site}
SHAPES = {None: "Not answered"} | {shape: shape.capitalize() for shape in Shape}
SAID = {None: "Not answered", False: "No", True: "Yes"}
VISIBLE_FEATURES = 8


class ResultSection:
    def __init__(self, panel: ModulePanel) -> None:
        ui, logic = self._ui, self._logic = panel.ui, panel.logic
        choices: dict[str, dict] = {"location": SITES, "shape": SHAPES, "recurrent": SAID, "invasion": SAID}
        self._form = Form(panel, logic.tumours.answer, choices=choices)
        prepare_table(ui.features, ("Feature", "Value"), stretched=0)
        panel.on(ui.accept_site, "clicked()", self._accept_site)
        panel.on(ui.value_name, "activated(int)", self._show_value)
        panel.on(ui.value, "editingFinished()", self._read_value)
        panel.on(ui.compute_features, "clicked()", lambda: panel.start(logic.compute_features))
        ui.install_radiomics.connect("clicked()", lambda: panel.start(self._install_and_compute))
        panel.on(
            ui.choose_settings,
            "clicked()",
            partial(_choose, logic.set_radiomics_settings, "PyRadiomics parameters (*.yaml *.yml *.json)"),
        )
        panel.on(ui.papers_settings, "clicked()", lambda: logic.set_radiomics_settings(None))
        panel.on(ui.choose_model, "clicked()", partial(_choose, logic.set_model, "A centre's model (*.json)"))
        panel.on(ui.published_model, "clicked()", lambda: logic.set_model(None))
        panel.on(ui.to_rano, "clicked()", self._to_rano)

    def refresh(self, result: words.AssessedTumour) -> None:
        ui, logic, tumour = self._ui, self._logic, result.tumour
        self._form.show(tumour.answers)
        ui.site_evidence.text, ui.shape_aids.text = (
            words.site_line(tumour.mass),
            words.shape_line(tumour.mass),
        )
        suggested = tumour.mass.suggestion.site
        ui.accept_site.visible = bool(suggested and not tumour.answers.location)
        ui.accept_site.text = f"Confirm {suggested.words}" if suggested else ""
        ui.headline.text = words.headline(result)
        show_lines(ui.basis, words.basis_lines(result))
        show_lines(ui.caveats, words.caveat_lines(result))
        ui.published_model.enabled = logic.model is not None
        self._list_values()
        self._show_features(tumour.features)

    def release(self) -> None:
        ui = self._ui
        ui.site_evidence.text = ui.shape_aids.text = ui.basis.text = ui.value.text = ""
        fill_table(ui.features, [], 1)

    def _show_features(self, features: radiomics.Features) -> None:
        ui, logic, installed = self._ui, self._logic, radiomics.installed()
        rows = [
            (name.removeprefix("original_").replace("_", " "), "–" if value is None else f"{value:.5g}")
            for name, value in features.values.items()
        ]
        fill_table(ui.features, rows, VISIBLE_FEATURES)
        ui.features.visible, ui.install_radiomics.visible = bool(rows), not installed
        ui.compute_features.visible = installed and logic.features_due and not logic.running
        ui.papers_settings.enabled = own = bool(logic.state.get("radiomics_settings"))
        made = f"{len(rows)} features, with " + ("your settings." if own else "the paper's settings.")
        ui.features_status.text = features.reason or made

    def _list_values(self) -> None:
        ui, names = self._ui, typed_columns(self._logic.model)
        ui.values.visible = bool(names)
        if names != [ui.value_name.itemText(index) for index in range(ui.value_name.count)]:
            ui.value_name.clear()
            ui.value_name.addItems(names)
        if not ui.value.modified:
            self._show_value()

    def _show_value(self) -> None:
        self._ui.value.text = self._logic.tumours.current.answers.values.get(
            self._ui.value_name.currentText, ""
        )

    def _read_value(self) -> None:
        ui, tumours = self._ui, self._logic.tumours
        if ui.value.modified:
            ui.value.modified = False
            tumours.answer(
                values=tumours.current.answers.values | {ui.value_name.currentText: ui.value.text.strip()}
            )

    def _accept_site(self) -> None:
        tumours = self._logic.tumours
        tumours.answer(location=self._logic.nodes.masses()[tumours.current.number].suggestion.site)

    def _install_and_compute(self, progress: Progress, done: Done) -> None:
        ensure_radiomics()
        self._logic.compute_features(progress, done)

    def _to_rano(self) -> None:
        self._logic.hand_to_rano()
        slicer.util.selectModule(RANO)


def _choose(use: Callable[[str], None], kind: str) -> None:
    if path := qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), "Choose a file", "", kind):
        use(path)
