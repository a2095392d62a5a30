"""From the example to a reopened scene, with the real worker and models."""

import csv
import json

import numpy as np
import pytest
import slicer

from neuroonc.measurement import parts
from support.panel import report_text
from support.sight import background, point_in, shows_tumour
from support.user import user

PENDING = ["BASELINE", "SD", "SD", "SD (PD if new lesion B is accepted)"]


def test_a_whole_reading(rano, tmp_path, monkeypatch):
    ui = rano.ui
    assert not ui.run.enabled and "Add the patient's visits" in ui.hint.text
    rano.click(ui.example)
    rano.finish()
    assert [row[2] for row in rano.rows(ui.visits)] == ["to do"] * 4
    user.click_cell(ui.visits, 2, 0)
    rano.settle()
    scans = [rano.logic.plan.node(entry.key, "t1c").GetID() for entry in rano.logic.plan.entries]
    assert [background(view).GetID() for view in rano.views] == [scans[0], scans[2], scans[3]]
    assert rano.headings == [f"{rano.rows(ui.visits)[row][0]} · T1c" for row in (0, 2, 3)]
    assert np.ptp([view.mrmlSliceNode().GetFieldOfView()[1] for view in rano.views]) < 0.01
    rano.screenshot("rano-inputs.png")
    rano.run()
    assert rano.calls == PENDING and ui.message.text == ""
    assert ui.headline.text.endswith("Stable disease (Progressive disease, if new lesion B is accepted)")
    assert [row[0] for row in rano.rows(ui.lesions)] == ["A, target", "B"]
    assert all(map(shows_tumour, rano.views))
    rano.screenshot("longitudinal-rano.png")

    current, before = rano.view("Current"), rano.segment(3, "enhancing").sum()
    rano.trace("Erase", current, [point_in(current, right, 4) for right in (3, 6)])
    assert rano.segment(3, "enhancing").sum() < before and "edited" in ui.review_status.text
    rano.click(rano.tool("UndoButton"))

    rano.select("B", 3)
    rano.click(ui.accept_lesion)
    assert rano.calls[-1] == "PD" and "Progressive disease" in ui.headline.text
    assert "progression on 2025-08-11" in ui.episodes.text
    rano.screenshot("rano-accepted.png")
    rano.click(ui.reject_here)
    assert rano.calls[-1] == "SD" and rano.rows(ui.lesions)[1][-1] == "rejected"
    rano.click(ui.undo)
    assert rano.calls[-1] == "PD"
    rano.click(ui.undo)
    assert rano.calls == PENDING
    rano.click(ui.reject_everywhere)

    measured, measure = [], parts._counted
    monkeypatch.setattr(
        parts, "_counted", lambda placed, *rest: measured.append(placed) or measure(placed, *rest)
    )
    rano.select("A", 1)
    target = rano.segment(1, "enhancing")
    rano.brush(
        "Erase", "enhancing", target & (np.arange(target.shape[1]) > np.median(target.nonzero()[1]))[:, None]
    )
    assert rano.calls == ["BASELINE", "PR_PRELIM", "PD", "PD"]
    assert [placed.visit for placed in measured] == [rano.logic.stored_visits[1].visit()]
    rano.click(rano.tool("UndoButton"))
    assert rano.calls == ["BASELINE", "SD", "SD", "SD"]

    rano.select("A", 2)
    longest, across = rano.widget.panel.review.views.lines.pair(rano.view("Current").mrmlSliceNode(), "A")
    start, end = slicer.util.arrayFromMarkupsControlPoints(longest, world=True)
    area = longest.GetLineLengthWorld() * across.GetLineLengthWorld()
    assert float(rano.rows(ui.calls)[2][1]) == pytest.approx(area, abs=0.51)
    rano.click(rano.tool("NULL"))
    user.drag(longest, 1, start + 2 * (end - start))
    rano.settle()
    dragged = longest.GetLineLengthWorld() * across.GetLineLengthWorld()
    assert dragged == pytest.approx(2 * area, rel=0.02)  # the mouse moves by whole pixels
    assert float(rano.rows(ui.calls)[2][1]) == pytest.approx(dragged, abs=0.51)
    assert rano.calls[2].startswith("PD (but volume")
    target = rano.segment(2, "enhancing")
    rano.brush(
        "Erase", "enhancing", target & (np.arange(len(target)) == target.nonzero()[0][0])[:, None, None]
    )
    assert float(rano.rows(ui.calls)[2][1]) == pytest.approx(dragged, abs=0.51)
    rano.click(ui.confirm)

    def screen():
        texts = [
            label.text
            for label in (ui.headline, ui.reason, ui.lesion, ui.review_status, ui.episodes, ui.hint)
        ]
        return texts, rano.rows(ui.calls), rano.rows(ui.lesions), rano.rows(ui.visits), rano.rows(ui.events)

    saved = screen()
    assert ui.review_status.text.startswith("Confirmed")
    assert slicer.util.saveScene(str(tmp_path / "scene.mrb"))
    slicer.mrmlScene.Clear(0)
    rano.settle()
    assert ui.headline.text == "" and not any(screen()[1:])
    slicer.util.loadScene(str(tmp_path / "scene.mrb"))
    rano.settle()
    assert screen() == saved
    rano.screenshot("rano-reopened.png")
    assert all(map(shows_tumour, rano.views))

    rano.export(tmp_path / "export", "report")
    assert "Progressive disease" in report_text(tmp_path / "export")
    with (tmp_path / "export/calls.csv").open(encoding="utf-8") as file:
        assert [row["call"] for row in csv.DictReader(file)] == [call.split()[0] for call in rano.calls]
    assert json.loads((tmp_path / "export/result.json").read_text())["visits"][2]["lesions"][0]["dragged"]

    rano.click(ui.release_lines)
    assert rano.calls == ["BASELINE", "SD", "SD", "SD"] and ui.review_status.text.startswith("Not reviewed")
