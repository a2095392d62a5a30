"""The series' settings and the current visit's findings, each widget named after the field that it sets."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from neuroonc.clinical.course import Call, Clinical, Tumour
from neuroonc.clinical.response.criteria import CRITERIA
from neuroonc.measurement.diameters.result import Plane
from neuroonc.reporting.course import call_name
from NeuroOncSlicer.form import SCHEME_NAMES, Form
from NeuroOncSlicer.panel import ModulePanel

TUMOURS = {
    Tumour.ENHANCING: "Enhancing",
    Tumour.NON_ENHANCING: "Non-enhancing, on FLAIR",
    Tumour.MIXED: "Mixed",
}
CLINICAL = {
    None: "Unknown",
    Clinical.STABLE: "Stable or better",
    Clinical.WORSE: "Worse, from the tumour",
    Clinical.WORSE_OTHER_CAUSE: "Worse, from another cause",
}
OVERRIDES = {None: "No override"} | {call: call_name(call) for call in Call if call is not Call.BASELINE}


class SettingsForm:
    def __init__(self, panel: ModulePanel) -> None:
        self._ui, self._plan = panel.ui, panel.logic.plan
        self._form = Form(
            panel,
            self._plan.set_settings,
            choices={
                "criteria": {name: criteria.title for name, criteria in CRITERIA.items()},
                "tumour": TUMOURS,
                "plane": {plane: plane.title() for plane in Plane},
                "scheme": SCHEME_NAMES,
            },
            ticks=("no_recent_radiotherapy", "across_necrosis", "aligned", "register_visits", "meningioma"),
            numbers=("progression_percent", "response_percent"),
        )

    def refresh(self) -> None:
        settings = self._plan.settings
        criteria = settings.checked_criteria()
        self._ui.thresholds.visible = not criteria.standard
        self._form.show(
            replace(
                settings,
                progression_percent=criteria.progression_percent,
                response_percent=criteria.response_percent,
            )
        )


def findings_form(panel: ModulePanel, store: Callable[..., Any]) -> Form:
    return Form(
        panel,
        store,
        choices={"clinical": CLINICAL, "override": OVERRIDES},
        ticks=("flair_increase", "histology", "out_of_field", "leptomeningeal", "new_baseline"),
        numbers=("steroid_mg",),
        texts=("override_reason",),
    )
