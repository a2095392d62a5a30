import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from neuroonc.synthetic.course import synthetic_course
from neuroonc.synthetic.patient import synthetic_patient

NECROSIS, OEDEMA, ENHANCING, CAVITY = 1, 2, 3, 4
voxels = sitk.GetArrayViewFromImage


@pytest.fixture(scope="module")
def visits():
    return synthetic_patient()


@pytest.fixture(scope="module")
def course():
    return list(synthetic_course())


def lesions(visit):
    """Each enhancing lesion's mask, the largest first."""
    labels, count = ndimage.label(voxels(visit.truth) == ENHANCING, np.ones((3, 3, 3)))
    return sorted((labels == n for n in range(1, count + 1)), key=np.count_nonzero, reverse=True)


def volume_ml(visit, label):
    return (voxels(visit.truth) == label).sum() * np.prod(visit.truth.GetSpacing()) / 1000


def signal(visit, sequence, label):
    return np.median(voxels(visit.scans[sequence])[voxels(visit.truth) == label])


def healthy_signal(visit, sequence):
    """The oedema's mirror image, which is mostly white matter of the other hemisphere."""
    return np.median(voxels(visit.scans[sequence])[voxels(visit.truth)[..., ::-1] == OEDEMA])


def geometry(image):
    return image.GetSize(), image.GetSpacing(), image.GetOrigin(), image.GetDirection()


def test_the_same_seed_gives_the_same_patient(visits):
    for first, second in zip(visits, synthetic_patient(0), strict=True):
        assert np.array_equal(voxels(first.truth), voxels(second.truth))
        for sequence, scan in first.scans.items():
            assert np.array_equal(voxels(scan), voxels(second.scans[sequence]))


def test_each_visit_has_four_int16_scans_on_the_grid_of_its_truth(visits):
    for visit in visits:
        assert set(visit.scans) == {"t1c", "t1", "t2", "flair"}
        assert visit.truth.GetPixelID() == sitk.sitkUInt8
        for scan in visit.scans.values():
            assert scan.GetPixelID() == sitk.sitkInt16
            assert geometry(scan) == geometry(visit.truth)


def test_the_rim_is_bright_only_with_contrast(visits):
    before = visits[0]
    assert signal(before, "t1c", ENHANCING) > 1.5 * healthy_signal(before, "t1c")
    assert signal(before, "t1", ENHANCING) < healthy_signal(before, "t1")
    assert signal(before, "t1c", NECROSIS) < signal(before, "t1c", OEDEMA) < healthy_signal(before, "t1c")


@pytest.mark.parametrize("sequence", ["t2", "flair"])
def test_oedema_is_bright(visits, sequence):
    for visit in visits:
        assert signal(visit, sequence, OEDEMA) > 1.4 * healthy_signal(visit, sequence)


def test_the_cavity_holds_fluid_and_a_little_blood(visits):
    after = visits[1]
    assert signal(after, "t2", CAVITY) > signal(after, "t2", OEDEMA)
    assert signal(after, "flair", CAVITY) < healthy_signal(after, "flair")
    t1 = voxels(after.scans["t1"])[voxels(after.truth) == CAVITY]
    assert 0.01 < np.mean(t1 > 1.2 * healthy_signal(after, "t1")) < 0.15


def test_the_tumour_has_the_volumes_of_a_glioblastoma(visits):
    before = visits[0]
    assert 15 < volume_ml(before, ENHANCING) < 30
    assert 5 < volume_ml(before, NECROSIS) < 25
    assert 30 < volume_ml(before, OEDEMA) < 100
    assert volume_ml(before, CAVITY) == 0


def test_surgery_leaves_two_separate_nodules_on_the_cavity_wall(visits):
    after = visits[1]
    truth = voxels(after.truth)
    nodules, _ = ndimage.label(truth == ENHANCING, np.ones((3, 3, 3)))
    small_ml, large_ml = np.sort(np.bincount(nodules.ravel())[1:]) * np.prod(after.truth.GetSpacing()) / 1000
    assert 0.3 < small_ml < 0.6
    assert 1.5 < large_ml < 3
    assert set(nodules[ndimage.binary_dilation(truth == CAVITY)]) == {0, 1, 2}
    assert 20 < volume_ml(after, CAVITY) < 45
    assert volume_ml(after, NECROSIS) == 0


def test_the_head_lies_differently_after_surgery(visits):
    first, second = (np.reshape(visit.truth.GetDirection(), (3, 3)) for visit in visits)
    assert 5 < np.degrees(np.arccos((np.trace(first.T @ second) - 1) / 2)) < 8
    middle = [n // 2 for n in visits[0].truth.GetSize()]
    shift = np.subtract(*(visit.truth.TransformIndexToPhysicalPoint(middle) for visit in visits))
    assert 7 < np.linalg.norm(shift) < 13


def test_each_follow_up_has_two_scans_with_its_own_pose_and_noise(course):
    for visit in course:
        assert set(visit.scans) == {"t1c", "flair"}
        assert {geometry(scan) for scan in visit.scans.values()} == {geometry(visit.truth)}
    assert len({visit.truth.GetDirection() for visit in course}) == 4
    assert len({voxels(visit.scans["t1c"])[-1].tobytes() for visit in course}) == 4


def test_the_follow_ups_show_the_head_that_was_operated_on(visits, course):
    left_hemisphere = np.s_[90:120, 60:160, 100:130]
    operated, later = (
        voxels(visit.scans["t1c"])[left_hemisphere].ravel() for visit in (visits[1], course[0])
    )
    assert np.corrcoef(operated, later)[0, 1] > 0.9


def test_a_solid_remnant_on_the_wall_of_a_clear_cavity_stays_stable(course):
    for visit, (long_mm, short_mm) in zip(course, [(30, 24), (25, 20), (24, 19), (25, 19.5)], strict=True):
        remnant, cavity = lesions(visit)[0], voxels(visit.truth) == CAVITY
        widest = remnant[remnant.sum((1, 2)).argmax()]
        assert widest.sum() == pytest.approx(np.pi / 4 * long_mm * short_mm, rel=0.05)
        assert np.array_equal(widest, ndimage.binary_fill_holes(widest))
        assert (ndimage.binary_dilation(remnant) & cavity).any()
        inside = voxels(visit.scans["flair"])[ndimage.binary_erosion(cavity)]
        assert inside.max() < healthy_signal(visit, "flair")


def test_only_the_last_follow_up_has_a_lesion_in_the_other_hemisphere(course):
    assert [len(lesions(visit)) for visit in course] == [1, 1, 1, 2]
    remnant, new = lesions(course[-1])
    (z, _, x), (new_z, _, new_x) = map(ndimage.center_of_mass, (remnant, new))
    assert abs(z - new_z) < 2 and x < new.shape[2] / 2 < new_x
    assert new.sum((1, 2)).max() == pytest.approx(np.pi / 4 * 15 * 14, rel=0.1)
    assert (voxels(course[-1].truth)[ndimage.binary_dilation(new)] == OEDEMA).any()
