import numpy as np
import pytest

from neuroonc.labels import Label
from neuroonc.measurement.outline import Aside, Outline
from neuroonc.measurement.tumour_bed import apply_rules
from support.geometry import ball_ml, balls, centred_grid

NECROSIS, OEDEMA, ENHANCING, CAVITY = list(Label)[1:]
CENTRE = (0, 0, 0)


@pytest.fixture(params=[(1, 1, 1), (0.8, 0.8, 3)], ids=["1 mm", "thick slices"])
def grid(request):
    return centred_grid(request.param, 120)


def judged(
    grid, after, ventricles=(), before=((OEDEMA, CENTRE, 22), (ENHANCING, CENTRE, 18), (NECROSIS, CENTRE, 12))
):
    wet = balls(grid, *ventricles)
    return apply_rules(
        Outline.of(balls(grid, *after)),
        wet.with_values(wet.values > 0),
        before and balls(centred_grid(), *before),
    )


def test_a_plain_resection_is_left_alone(grid):
    after = [(OEDEMA, CENTRE, 23), (ENHANCING, (17, 0, 0), 5), (CAVITY, CENTRE, 17)]
    assert not judged(grid, after).aside.any()


def test_a_cavity_in_a_ventricle_is_none(grid):
    after, ventricles = (
        [(CAVITY, CENTRE, 17), (CAVITY, (40, 0, 0), 10)],
        [(1, (40, 0, 0), 9), (1, CENTRE, 15)],
    )
    outline = judged(grid, after, ventricles)
    assert outline.aside_as(Aside.VENTRICLE).ml == pytest.approx(ball_ml(10), rel=0.05)
    assert outline.label(CAVITY).ml == pytest.approx(ball_ml(17), rel=0.05)
    assert not judged(grid, after[1:], ventricles, before=None).label(CAVITY).ml


def test_new_flair_signal_counts_only_far_from_the_cavity(grid):
    after = [(OEDEMA, CENTRE, 32), (CAVITY, CENTRE, 18), (OEDEMA, (50, 0, 0), 7)]
    outline = judged(grid, after)
    assert outline.aside_as(Aside.NEW_FLAIR).ml == pytest.approx(ball_ml(32) - ball_ml(25), rel=0.1)
    assert outline.labels.at(np.array([[50.0, 0, 0], [23, 0, 0], [29, 0, 0]])).tolist() == [OEDEMA, OEDEMA, 0]


def test_necrosis_inside_a_standing_wall_was_not_resected(grid):
    outline = judged(grid, [(ENHANCING, CENTRE, 18), (CAVITY, CENTRE, 12)])
    assert outline.label(NECROSIS).ml == pytest.approx(ball_ml(12), rel=0.05)


def test_whatever_a_rule_takes_can_be_restored(grid):
    after = [(OEDEMA, CENTRE, 32), (ENHANCING, CENTRE, 18), (CAVITY, CENTRE, 12), (CAVITY, (45, 0, 0), 8)]
    outline = judged(grid, after, [(1, (45, 0, 0), 8)])
    assert set(np.unique(outline.aside)) == {0, 1, 2, 3}
    restored = outline.restore(outline.aside_as(*Aside))
    assert (
        np.array_equal(restored.labels.on(grid).values, balls(grid, *after).values)
        and not restored.aside.any()
    )
