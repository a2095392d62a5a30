"""Each module with a result of the synthetic patient. The generator's labels stand in for the networks."""

import tarfile

import pytest
import SimpleITK as sitk

from neuroonc.imaging.files import read_volume, write_volume
from neuroonc.imaging.volume import Volume
from neuroonc.synthetic.course import synthetic_course
from neuroonc.synthetic.patient import synthetic_patient
from NeuroOncSlicer.volumes import add_volume
from support import record
from support.panel import replayed
from support.real import DATA, write_study
from support.user import user

DATES = ["2026-01-05", "2026-03-09", "2026-05-11", "2026-07-13"]


@pytest.fixture(scope="session")
def kept(tmp_path_factory):
    """Where the workers' answers are kept from test to test."""
    return tmp_path_factory.mktemp("answers")


@pytest.fixture(scope="session")
def surgery():
    return dict(zip(("pre", "post"), synthetic_patient(), strict=True))


@pytest.fixture
def resected(panel, surgery, kept):
    for key, visit in surgery.items():
        for role, image in {**visit.scans, "labels": visit.truth}.items():
            if role in ("t1c", "t1", "labels"):
                panel.logic.inputs.choose(key, role, add_volume(Volume.from_sitk(image), f"{key} {role}"))
    panel.settle()
    with replayed(kept / "resected"):
        panel.run()
    return panel


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    """A visits table, with its studies beside it."""
    folder = tmp_path_factory.mktemp("course")
    for day, visit in zip(DATES, synthetic_course(), strict=True):
        study = write_study({"t1c": Volume.from_sitk(visit.scans["t1c"])}, folder / day)
        write_volume(Volume.from_sitk(visit.truth), study / "labels.nii")
    (folder / "visits.csv").write_text(
        "date,study,labels\n" + "".join(f"{d},{d},labels.nii\n" for d in DATES)
    )
    return folder / "visits.csv"


@pytest.fixture
def followed(rano, course, kept):
    record.answer(str(course))
    with replayed(kept / "loaded"):
        rano.click(rano.ui.from_table)
        rano.finish()
    with replayed(kept / "followed"):
        rano.run()
    return rano


@pytest.fixture
def clicked(wizard, meningioma, kept):
    """The wizard at step 3, after the click."""
    wizard.logic.add_example(meningioma)
    wizard.settle()
    with replayed(kept / "prepared"):
        wizard.run()
    wizard.run()
    wizard.place(meningioma.click)
    return wizard


@pytest.fixture
def outlined(clicked):
    """The wizard at step 5."""
    clicked.run()
    clicked.run()
    return clicked


@pytest.fixture
def remind(tmp_path):
    """A real oblique T1c, far from the origin, loaded from the DICOM database; and its nodule's outline."""
    with tarfile.open(DATA / "dicom/ReMIND-022.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    scan = user.load_dicom(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "T1c")))
    return scan, read_volume(next((tmp_path / "SEG").iterdir()))
