"""The panels as a reader sees and handles them."""

from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from support.user import ON_DESKTOP, user  # isort: skip
import numpy as np
import pypdfium2
import pytest
import qt
import slicer

from neuroonc.workflows.worker import ANSWER
from NeuroOncSlicer.job import Job
from NeuroOncSlicer.volumes import add_volume
from support import record

OUTPUT = Path(__file__).resolve().parents[1] / "output"
LAPTOP, MONITOR = (1366, 768), (1920, 1080)

desktop_only = pytest.mark.skipif(not ON_DESKTOP, reason="needs desktop Slicer: Testing/run --slicer")


class Panel:
    module = None

    def __init__(self):
        widget = slicer.util.getModuleWidget(self.module)
        self.widget = widget
        self.ui, self.logic = widget.ui, widget.logic

    def settle(self):
        """Let the panel's own timers fire; nothing here calls refresh."""
        user.wait_until(lambda: not self.widget.panel.updating, 60)

    def enter(self):
        slicer.util.selectModule(self.module)
        self.settle()

    def reveal(self, widget):
        """Unfolds the sections that hold it."""
        if parent := widget.parentWidget():
            self.reveal(parent)
            if getattr(parent, "collapsed", False):
                user.click(parent)
                self.settle()

    def click(self, widget):
        self.reveal(widget)
        user.click(widget)
        self.settle()

    def choose(self, combo, item):
        self.reveal(combo)
        user.choose(combo, item)
        self.settle()

    def unfold(self, *sections):
        for section in sections:
            if section.collapsed:
                self.click(section)

    def load(self, *folders):
        for folder in folders:
            for path in sorted(folder.glob("*.nii*")):
                if not path.name.startswith("labels"):
                    slicer.util.loadVolume(str(path))
        self.settle()

    def finish(self):
        user.wait_until(lambda: not self.logic.running, 300)
        self.settle()

    def run(self):
        self.click(self.ui.run)
        self.finish()

    def rows(self, table):
        return [[table.item(r, c).text() for c in range(table.columnCount)] for r in range(table.rowCount)]

    def brush(self, effect, segment_id, mask):
        self.ui.editor.setCurrentSegmentID(segment_id)
        self.ui.editor.setActiveEffectByName(effect)
        user.stroke(self.ui.editor, mask)
        self.settle()

    def view(self, name):
        return slicer.app.layoutManager().sliceWidget(f"NeuroOnc{name}")

    @property
    def views(self):
        """The slice views of the present layout, in its order."""
        manager = slicer.app.layoutManager()
        nodes = [node for node in manager.layoutLogic().GetViewNodes() if node.IsA("vtkMRMLSliceNode")]
        return [manager.sliceWidget(node.GetLayoutName()) for node in nodes]

    @property
    def headings(self):
        return [view.mrmlSliceNode().GetLayoutLabel() for view in self.views]

    def tool(self, name):
        """A button of the Segment Editor."""
        return slicer.util.findChild(self.widget.parent, name)

    def trace(self, effect, view, points_ras):
        if not self.tool(effect).checked:
            self.click(self.tool(effect))
        user.trace(self.ui.editor, view, points_ras)
        self.settle()

    def export(self, folder, *extras):
        for name in extras:
            self.click(self.widget.panel.folders.ticks[name])
        record.answer(str(folder))
        self.click(self.ui.export_button)
        self.finish()
        assert self.ui.exported.text == f"Exported to {folder}"

    def close_scene(self):
        slicer.mrmlScene.Clear(0)
        self.settle()

    def open_scene(self, path):
        slicer.util.loadScene(str(path))
        self.settle()

    def screenshot(self, name):
        """On the desktop, one for each size of screen."""
        OUTPUT.mkdir(exist_ok=True)
        if not ON_DESKTOP:
            user.screenshot(OUTPUT / name)
            return
        for width, height in (MONITOR, LAPTOP):
            user.resize(width, height)
            user.screenshot(OUTPUT / f"{width}-{name}")


class GliomaPanel(Panel):
    module = "GliomaEOR"

    def act_on(self, row):
        user.click_cell(self.ui.lesions, row, 2)
        self.settle()

    @property
    def residual_ml(self):
        return float(self.ui.headline.text.split()[0])

    def segment(self, key, segment_id):
        return segment_array(self.logic.visits[key], segment_id)


class RanoPanel(Panel):
    module = "LongitudinalRANO"

    @property
    def calls(self):
        return [row[-1] for row in self.rows(self.ui.calls)]

    def select(self, lesion, visit):
        row = [row[0].split(",")[0] for row in self.rows(self.ui.lesions)].index(lesion)
        user.click_cell(self.ui.lesions, row, visit + 1)
        self.settle()

    def segment(self, visit, segment_id):
        return segment_array(self.logic.stored_visits[visit], segment_id)


class MeningiomaPanel(Panel):
    module = "MeningiomaResectability"

    @property
    def step(self):
        return int(self.ui.title.text.split()[1])

    def add(self, scans):
        nodes = {name: add_volume(scan, name) for name, scan in scans.items()}
        self.settle()
        return nodes

    def place(self, *points):
        for point in points:
            user.place(point)
            self.settle()
        self.finish()

    def back(self):
        self.click(self.ui.back)

    def segment(self, number=1):
        return segment_array(self.logic.nodes, f"tumour{number}")


def segment_array(nodes, segment_id):
    """Through Slicer's own reader, not the product's."""
    return (
        slicer.util.arrayFromSegmentBinaryLabelmap(nodes.node("segmentation"), segment_id, nodes.scan()) > 0
    )


@contextmanager
def replayed(file):
    """For a fixture's job, the same in every test: the worker runs it once, and its answer is kept."""

    def keep(job, fault, finish=Job.finish):
        file.write_bytes((job.folder / ANSWER).read_bytes())
        finish(job, fault)

    def replay(job, *_, **__):
        (job.folder / ANSWER).write_bytes(file.read_bytes())
        qt.QTimer.singleShot(0, lambda: job.finish(None))

    with patch.object(Job, "start", replay) if file.exists() else patch.object(Job, "finish", keep):
        yield


def report_text(folder):
    pages = pypdfium2.PdfDocument((folder / "report.pdf").read_bytes())
    return " ".join(page.get_textpage().get_text_bounded() for page in pages)


def leftovers():
    return list(Path(slicer.app.temporaryPath).glob("NeuroOnc-*"))


def upper_half(mask):
    return mask & (np.arange(len(mask)) > np.median(mask.nonzero()[0]))[:, None, None]
