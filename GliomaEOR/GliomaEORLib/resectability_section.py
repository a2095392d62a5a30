"""The panel's Resectability section. With no scans from before surgery, it is the published calculator."""

from collections.abc import Callable

import qt
import slicer

from GliomaEORLib.evidence import Evidence
from neuroonc.clinical.resectability import FEATURES, PUBLISHED
from neuroonc.clinical.resectability_score import Dominant
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence
from neuroonc.measurement.case import POST, PRE
from neuroonc.reporting import resectability as words
from NeuroOncSlicer.form import Form
from NeuroOncSlicer.panel import ModulePanel
from NeuroOncSlicer.widgets import show_lines

SIDES = {side: side.capitalize() for side in Dominant}
BY_EYE = "From the ticks alone: no scan has been measured."


class ResectabilitySection:
    """A feature's tick is named after it, and so are its `_text`, `_show` and `_release`."""

    def __init__(self, panel: ModulePanel, open_views: Callable[[], None]) -> None:
        ui, logic = self._ui, self._logic = panel.ui, panel.logic
        self._open_views, self._evidence = open_views, Evidence()
        self._jump, self._unfolded = False, False
        self._side = Form(panel, logic.set_scoring, choices={"dominant": SIDES})
        for name in FEATURES:
            self._connect(panel, name)
        panel.on(ui.load_model, "clicked()", self._load_model)
        panel.on(ui.published_model, "clicked()", lambda: logic.set_scoring(model=PUBLISHED))
        ui.map_anatomy.connect("clicked()", lambda: panel.start(logic.map_anatomy))

    def refresh(self, running: bool) -> None:
        ui, logic = self._ui, self._logic
        try:
            prediction = logic.prediction()
        except InputError as error:
            ui.resectability_section.enabled = False
            ui.chance.text, ui.grade.text = "", str(error)
            return
        ui.resectability_section.enabled = not running
        scanned, scoring = logic.visits[PRE].stored, prediction.score.scoring
        if self._unfolded != (alone := scanned and not logic.visits[POST].stored):
            self._unfolded, ui.resectability_section.collapsed = alone, not alone
        ticked = scanned or logic.scoring.overrides
        ui.chance.text = (
            words.headline(prediction) if ticked else f"With no tick: {words.headline(prediction)}"
        )
        show_lines(ui.grade, words.summary_lines(prediction) + [BY_EYE] * (not scanned))
        show_lines(ui.apart, words.apart_lines(prediction))
        show_lines(ui.cautions, words.caveat_lines(prediction))
        for name in FEATURES:
            self._show_feature(prediction, name, scanned)
        self._side.show(scoring)
        ui.published_model.visible = scoring.model != PUBLISHED
        ui.map_anatomy.visible = logic.lacks_anatomy
        self._draw(prediction)

    def views_opened(self) -> None:
        self._jump = True

    def release(self) -> None:
        self._evidence.hide()
        for name in FEATURES:
            getattr(self._ui, f"{name}_text").text = ""
        self._ui.apart.text = self._ui.cautions.text = ""

    def _connect(self, panel: ModulePanel, name: str) -> None:
        ui, logic = self._ui, self._logic
        panel.on(
            getattr(ui, name),
            "clicked()",
            lambda: logic.override(name, not logic.prediction().score.features[name]),
        )
        panel.on(getattr(ui, f"{name}_release"), "clicked()", lambda: logic.override(name, None))
        panel.on(getattr(ui, f"{name}_show"), "clicked()", lambda: self._toggle_evidence(name))

    def _show_feature(self, prediction: words.Prediction, name: str, scanned: bool) -> None:
        tick, text, show, release = (
            getattr(self._ui, name + end) for end in ("", "_text", "_show", "_release")
        )
        score = prediction.score
        present = score.features[name]
        tick.setCheckState(
            {None: qt.Qt.PartiallyChecked, True: qt.Qt.Checked, False: qt.Qt.Unchecked}[present]
        )
        tick.enabled = not score.out_of_scope
        text.text = words.feature_text(prediction, name) if scanned else tick.toolTip
        doubtful = name in score.borderline + score.unknown and not score.out_of_scope
        style = self._ui.caveats.styleSheet if doubtful else ""
        if text.styleSheet != style:
            text.styleSheet = style
        show.visible, show.checked = scanned, name == self._logic.evidence
        show.enabled = show.checked or prediction.findings[name].span is not None
        release.visible = self._logic.has_result and name in self._logic.scoring.overrides

    def _toggle_evidence(self, name: str) -> None:
        logic = self._logic
        logic.show_evidence(None if name == logic.evidence else name)
        logic.state.set("scan", Sequence.FLAIR if logic.evidence == "oedema" else Sequence.T1C)
        self._open_views()

    def _draw(self, prediction: words.Prediction) -> None:
        finding, jump, self._jump = prediction.findings.get(self._logic.evidence), self._jump, False
        if finding and finding.span:
            self._evidence.show(self._logic.visits[PRE], finding.span, finding.structure, jump=jump)
        else:
            self._evidence.hide()

    def _load_model(self) -> None:
        title = "A model from neuroonc study resectability"
        if path := qt.QFileDialog.getOpenFileName(slicer.util.mainWindow(), title, "", "Models (*.json)"):
            self._logic.load_model(path)
