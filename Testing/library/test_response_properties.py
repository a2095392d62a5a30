from dataclasses import replace
from datetime import date, timedelta
from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from neuroonc.clinical.course import (
    Call,
    Clinical,
    Event,
    EventKind,
    Findings,
    History,
    LesionSize,
    Observation,
)
from neuroonc.clinical.response.criteria import CRITERIA
from neuroonc.clinical.response.engine import respond
from neuroonc.clinical.response.episodes import baselines

START = date(2025, 1, 1)
thorough = settings(max_examples=100)


def mostly(usual, *others):
    return st.sampled_from([usual] * 6 * len(others) + list(others))


def ball(name, mm, rim):
    return LesionSize(name, mm, mm, mm, mm * mm, mm**3 / 2, rim=rim, enhancing=name != "F")


lesions = st.lists(
    st.builds(ball, st.sampled_from("AABF"), st.sampled_from([4, 10, 14, 20, 23, 30]), mostly(False, True)),
    max_size=3,
    unique_by=lambda lesion: lesion.id,
).map(tuple)
findings = st.builds(
    Findings,
    steroid_mg=mostly(None, 0, 2, 8),
    clinical=mostly(None, *Clinical),
    histology=mostly(False, True),
    out_of_field=mostly(False, True),
    new_baseline=mostly(False, True),
    override=mostly(None, *[call for call in Call if call != Call.BASELINE]),
    override_reason=st.just("a reason"),
)


@st.composite
def courses(draw, findings=findings):
    gaps = draw(st.lists(st.sampled_from([10, 30, 60, 100]), min_size=3, max_size=7))
    visits = [Observation(START + timedelta(day), draw(lesions), draw(findings)) for day in accumulate(gaps)]
    days = st.integers(-5, 40).map(lambda tens: START + timedelta(10 * tens))
    events = draw(st.lists(st.builds(Event, st.sampled_from(EventKind), days), max_size=3))
    criteria = draw(st.sampled_from(list(CRITERIA.values())))
    tumour = draw(st.sampled_from([part.tumour for part in criteria.parts]))
    return visits, criteria, History(tumour, tuple(events), draw(st.booleans()))


@thorough
@given(courses())
def test_a_call_does_not_depend_on_later_visits(course):
    visits, *rules = course
    whole = [replace(call, notes=()) for call in respond(*course).calls]
    for count in range(len(visits)):
        assert [replace(call, notes=()) for call in respond(visits[:count], *rules).calls] == whole[:count]


@thorough
@given(courses())
def test_progression_stays_within_its_episode(course):
    progressed = set()
    for call in respond(*course).calls:
        if call.baseline_date in progressed:
            assert call.computed == Call.PD
        elif call.call == Call.PD and call.computed not in (None, Call.BASELINE):
            progressed.add(call.baseline_date)


@thorough
@given(courses())
def test_the_order_of_lesions_and_events_does_not_matter(course):
    visits, criteria, history = course
    turned = [replace(visit, lesions=visit.lesions[::-1]) for visit in visits]
    assert respond(turned, criteria, replace(history, events=history.events[::-1])) == respond(*course)


@thorough
@given(courses(st.just(Findings())), st.integers(1, 40))
def test_no_scan_is_compared_across_a_surgery(course, tens):
    visits, criteria, history = course
    operated = START + timedelta(10 * tens)
    history = replace(history, events=(*history.events, Event(EventKind.SURGERY, operated)))
    for call in respond(visits, criteria, history).calls:
        assert call.date < operated or call.call is None or call.baseline_date > operated


@thorough
@given(courses())
def test_baselines_are_those_of_the_calls(course):
    visits, *rules = course
    resets = {visit.date for visit in visits if visit.findings.new_baseline}
    expected = [call.baseline_date for call in respond(*course).calls]
    assert baselines([visit.date for visit in visits], resets, *rules) == expected


@thorough
@given(courses(), lesions)
def test_a_visit_that_is_not_evaluable_changes_nothing(course, seen):
    visits, criteria, history = course
    history = replace(history, events=())
    unread = Findings(override=Call.NE, override_reason="motion")
    extra = [Observation(earlier.date + timedelta(5), seen, unread) for earlier, _ in pairwise(visits)]
    padded = respond(sorted(visits + extra, key=lambda visit: visit.date), criteria, history)
    assert padded.calls[::2] == respond(visits, criteria, history).calls
