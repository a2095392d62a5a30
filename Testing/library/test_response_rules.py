from dataclasses import replace
from datetime import date, timedelta

import pytest

from neuroonc.clinical.course import (
    Call,
    Clinical,
    Event,
    EventKind,
    Findings,
    History,
    LesionSize,
    Observation,
    Tumour,
)
from neuroonc.clinical.response.criteria import CRITERIA, DEFAULT, criteria_named
from neuroonc.clinical.response.engine import respond
from neuroonc.clinical.response.episodes import baselines, stage_on
from neuroonc.errors import InputError
from neuroonc.labels import Stage


def on(day):
    return date(2025, 1, 1) + timedelta(day)


def surgery(day):
    return Event(EventKind.SURGERY, on(day))


def radiotherapy(day):
    return Event(EventKind.RADIOTHERAPY_END, on(day))


def treatment(day):
    return Event(EventKind.NEW_TREATMENT, on(day))


def ball(mm, name="A", **changes):
    return replace(LesionSize(name, mm, mm, mm, mm * mm, mm**3 / 2), **changes)


def flair(mm, name="F"):
    return ball(mm, name, enhancing=False)


def visit(day, *lesions, slice_mm=1.0, **findings):
    """A bare number is lesion A's diameter."""
    if "override" in findings:
        findings.setdefault("override_reason", "seen on perfusion")
    sizes = tuple(one if isinstance(one, LesionSize) else ball(one) for one in lesions)
    return Observation(on(day), sizes, Findings(**findings), slice_mm)


def course(*diameters, every=60):
    return [visit(index * every, mm) for index, mm in enumerate(diameters)]


def run(visits, *events, name=DEFAULT, **history):
    history.setdefault("no_recent_radiotherapy", not events)
    return respond(visits, CRITERIA[name], History(events=events, **history))


def calls(response):
    return " ".join(call.call or "-" for call in response.calls)


def notes(call):
    return " ".join(call.notes)


class TestCriteria:
    def test_plain_thresholds_can_be_changed(self):
        strict = criteria_named("plain_2d", progression_percent=10, response_percent=15)
        assert calls(respond(course(20, 18, 19), strict, History())) == "BASELINE PR PD"
        assert calls(run(course(20, 18, 19), name="plain_2d")) == "BASELINE SD SD"

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (("recist",), "rano2_2d"),
            (("rano2_2d", 30), "fixed"),
            (("macdonald", None, 30), "fixed"),
            (("plain_2d", 0), "over 0%"),
            (("plain_2d", float("inf")), "over 0%"),
            (("plain_vol", None, 100), "under 100%"),
            (("plain_vol", None, float("nan")), "under 100%"),
        ],
    )
    def test_bad_choices_are_refused(self, arguments, message):
        with pytest.raises(InputError, match=message):
            criteria_named(*arguments)

    def test_a_standard_threshold_may_be_restated(self):
        assert criteria_named("rano2_vol", 40, 65) == CRITERIA["rano2_vol"]

    def test_plain_thresholds_count_every_lesion_and_no_finding(self):
        lesions = (ball(20), ball(5, "B"), ball(6, "C", rim=True))
        response = run([visit(0, 20), visit(30, *lesions, clinical=Clinical.WORSE)], name="plain_2d")
        assert (calls(response), response.calls[1].sum) == ("BASELINE SD", 461)

    def test_other_criteria_do_not_cover_non_enhancing_tumours(self):
        with pytest.raises(InputError, match="does not cover mixed"):
            run([], name="rano2010", tumour=Tumour.MIXED)


class TestTargets:
    @pytest.mark.parametrize(
        ("lesion", "slice_mm", "name", "measurable"),
        [
            (ball(10), 5.0001, "rano2_2d", True),
            (ball(11.9), 6, "rano2_2d", False),
            (ball(12), 6, "rano2_2d", True),
            (ball(20, slices=1), 1, "rano2010", False),
            (ball(20, perpendicular_mm=9.9), 1, "rano2010", False),
            (ball(20, through_mm=9), 1, "rano2_2d", True),
            (ball(20, through_mm=9), 1, "rano2_vol", False),
            (ball(20, rim=True), 1, "rano2_2d", False),
            (ball(20, rim=True), 1, "macdonald", False),
            (ball(3, slices=1), 6, "macdonald", True),
        ],
    )
    def test_measurability(self, lesion, slice_mm, name, measurable):
        (call,) = run([visit(0, lesion, slice_mm=slice_mm)], name=name).calls
        assert (call.targets, call.non_measurable) == ((("A",), 0) if measurable else ((), 1))

    @pytest.mark.parametrize("name", ["rano2_2d", "rano2010", "macdonald"])
    def test_a_rim_progresses_only_by_a_nodule(self, name):
        visits = [visit(0, ball(12, rim=True)), visit(60, ball(18, rim=True)), visit(120, 14)]
        assert calls(run(visits, name=name)) == "BASELINE SD PD"

    def test_targets_chosen_by_hand(self):
        visits = [visit(0, 40, ball(20, "B"), ball(8, "C")), visit(60, 40, ball(12, "B"), ball(8, "C"))]
        response = run(visits, targets={on(0): ("B", "C", "Z")})
        assert (calls(response), response.calls[1].sum) == ("BASELINE PR_PRELIM", 208)
        assert "not measurable: lesion C" in notes(response.calls[0])
        assert "absent from this baseline: lesion Z" in notes(response.calls[0])

    def test_a_choice_of_absent_lesions_leaves_the_automatic_targets(self):
        assert run(course(20), targets={on(0): ("Z",)}).calls[0].targets == ("A",)

    def test_a_measurable_non_target_joins_the_sum_once_it_has_grown(self):
        visits = [visit(day, 30, ball(mm, "B")) for day, mm in ((0, 12), (60, 13), (120, 14), (180, 15))]
        response = run(visits, targets={on(0): ("A",)})
        assert [call.sum for call in response.calls] == [900, 900, 1096, 1125]
        assert calls(response) == "BASELINE SD SD PD"

    @pytest.mark.parametrize("name", ["rano2010", "rano_meningioma"])
    def test_clear_growth_of_a_non_target_is_progression(self, name):
        visits = [visit(day, 40, ball(mm, "B")) for day, mm in ((0, 12), (60, 17), (120, 17.5))]
        assert calls(run(visits, name=name, targets={on(0): ("A",)})) == "BASELINE SD PD"

    def test_a_non_target_that_returns_after_a_complete_response(self):
        visits = [visit(0, 20, ball(5, "B")), visit(60), visit(120), visit(180, ball(4, "B"))]
        assert calls(run(visits, name="rano2010")) == "BASELINE CR_PRELIM CR PD"
        assert calls(run(visits)) == "BASELINE CR_PRELIM CR CR"

    def test_a_speck_does_not_confirm_a_complete_response(self):
        assert calls(run([visit(0, 20), visit(60), visit(120, 4)])) == "BASELINE CR_PRELIM PR"

    def test_a_remaining_non_target_makes_the_response_partial(self):
        assert calls(run([visit(0, 20, ball(5, "B")), visit(60, ball(5, "B"))])) == "BASELINE PR_PRELIM"

    def test_a_new_speck_bars_a_response_and_progresses_once_measurable(self):
        visits = [visit(0, 40), visit(60, 20, ball(8, "B")), visit(120, 15, ball(10, "B"))]
        response = run(visits)
        assert calls(response) == "BASELINE SD PD"
        assert "New, but not measurable" in notes(response.calls[1])


class TestTumours:
    @pytest.mark.parametrize(
        ("later", "expected"),
        [
            ((ball(23), flair(20)), Call.PD),
            ((ball(10), flair(45)), Call.PD),
            ((ball(20), flair(34)), Call.MR_PRELIM),
            ((ball(17), flair(40)), Call.SD),
            ((ball(14), flair(40)), Call.PR_PRELIM),
            ((ball(14), flair(34)), Call.PR_PRELIM),
            ((flair(40),), Call.SD),
            ((flair(34),), Call.MR_PRELIM),
            ((), Call.CR_PRELIM),
        ],
    )
    def test_a_mixed_tumour_is_called_in_two_parts(self, later, expected):
        response = run([visit(0, 20, flair(40)), visit(60, *later)], tumour=Tumour.MIXED)
        assert response.calls[1].call == expected

    def test_a_mixed_tumour_has_two_targets_of_each_kind(self):
        lesions = [ball(20, name) for name in "ABC"] + [flair(30, name) for name in "FGH"]
        (call,) = run([visit(0, *lesions)], tumour=Tumour.MIXED).calls
        assert (call.targets, call.sum) == (("A", "B"), 800)
        assert call.notes == ("The non-enhancing sum is 1,800 mm², over lesions F and G.",)

    def test_new_measurable_enhancement_in_a_non_enhancing_tumour(self):
        visits = [visit(0, flair(40)), visit(60, flair(40), 9), visit(120, flair(40), 10)]
        response = run(visits, tumour=Tumour.NON_ENHANCING)
        assert (calls(response), response.calls[2].sum) == ("BASELINE SD PD", 1600)

    def test_an_enhancing_tumour_ignores_non_enhancing_lesions(self):
        assert calls(run([visit(0, 20), visit(60, 20, flair(50))])) == "BASELINE SD"


class TestFindings:
    @pytest.mark.parametrize("name", ["rano2_2d", "rano2010", "mrano_2d"])
    def test_histology_confirms_early_progression(self, name):
        visits = [visit(0, 20), visit(20, 25), visit(30, 25, histology=True)]
        response = run(visits, radiotherapy(-28), name=name)
        assert (calls(response), response.episodes[0].progression_date) == ("BASELINE PD_PRELIM PD", on(20))

    def test_histology_alone_is_not_progression(self):
        call = run([visit(0, 20), visit(60, 20, histology=True)]).calls[1]
        assert call.call == Call.SD
        assert "Histology" in notes(call)

    @pytest.mark.parametrize(
        ("name", "expected"),
        [("rano2_2d", "PD"), ("rano2010", "PD_PRELIM"), ("macdonald", "PD"), ("mrano_2d", "SD")],
    )
    def test_leptomeningeal_disease_soon_after_radiotherapy(self, name, expected):
        visits = [visit(0, 20), visit(30, 12, leptomeningeal=True)]
        assert run(visits, radiotherapy(-28), name=name).calls[1].call == expected

    @pytest.mark.parametrize(("name", "expected"), [("rano2_2d", "PD"), ("rano2010", "PD_PRELIM")])
    def test_clinical_decline_soon_after_radiotherapy(self, name, expected):
        visits = [visit(0, 20), visit(30, 20, clinical=Clinical.WORSE)]
        assert run(visits, radiotherapy(-28), name=name).calls[1].call == expected

    def test_a_lesion_that_appears_soon_after_radiotherapy_only_joins_the_sum(self):
        visits = [visit(0, 40), visit(30, 40, ball(10, "B")), visit(120, 40, ball(10, "B"))]
        assert calls(run(visits, radiotherapy(-28))) == "BASELINE SD SD"

    def test_steroids_neither_refute_progression_nor_mask_a_new_lesion(self):
        visits = [visit(0, 40, steroid_mg=0), visit(30, 50, steroid_mg=0), visit(90, 50, steroid_mg=8)]
        visits.append(visit(150, 50, ball(10, "B"), steroid_mg=8))
        assert calls(run(visits, radiotherapy(-28))) == "BASELINE PD_PRELIM PD_PRELIM PD"

    def test_shrinkage_on_more_steroids_sets_no_nadir(self):
        visits = [visit(0, 20, steroid_mg=0), visit(60, 15, steroid_mg=8), visit(120, 20, steroid_mg=0)]
        assert calls(run(visits)) == "BASELINE NE SD"

    @pytest.mark.parametrize(
        ("baseline_mg", "dose", "clinical", "imaging_only"),
        [
            (2, 2, Clinical.STABLE, False),
            (None, 0, Clinical.STABLE, False),
            (None, 2, Clinical.STABLE, True),
            (2, None, Clinical.STABLE, True),
            (2, 2, None, True),
        ],
    )
    def test_missing_findings_make_a_call_imaging_only(self, baseline_mg, dose, clinical, imaging_only):
        visits = [visit(0, 20, steroid_mg=baseline_mg), visit(60, 20, steroid_mg=dose, clinical=clinical)]
        assert run(visits).calls[1].imaging_only is imaging_only

    def test_a_negative_dose_is_refused(self):
        with pytest.raises(InputError, match="steroid dose of 2025-01-01"):
            run([visit(0, 20, steroid_mg=-1)])


class TestUnknownRadiotherapy:
    def test_time_alone_does_not_settle_growth(self):
        response = run(course(20, 25, 25, 25, every=200), no_recent_radiotherapy=False)
        assert calls(response) == "BASELINE PD_PRELIM PD_PRELIM PD_PRELIM"
        assert all("unknown whether radiotherapy" in call.reason for call in response.calls[1:])
        assert (response.episodes[0].censored, response.episodes[0].days_to_progression) == (True, 200)

    def test_a_further_rise_confirms_it(self):
        response = run(course(20, 25, 26, 28), no_recent_radiotherapy=False)
        assert calls(response) == "BASELINE PD_PRELIM PD_PRELIM PD"
        assert response.episodes[0].progression_date == on(60)

    def test_under_rano_2010_it_must_outlast_the_window(self):
        visits = [visit(0, 20), visit(100, 25), visit(183, 25), visit(184, 25)]
        response = run(visits, name="rano2010", no_recent_radiotherapy=False)
        assert calls(response) == "BASELINE PD_PRELIM PD_PRELIM PD"

    def test_growth_that_recedes_is_pointed_out(self):
        response = run(course(20, 25, 20), no_recent_radiotherapy=False)
        assert calls(response) == "BASELINE PD_PRELIM SD"
        assert "2025-03-02 was progression" in notes(response.calls[2])

    def test_a_new_lesion_is_preliminary_unless_outside_the_field(self):
        visits = [visit(0, 40), visit(60, 40, ball(10, "B")), visit(70, 40, ball(10, "B"), out_of_field=True)]
        assert calls(run(visits, no_recent_radiotherapy=False)) == "BASELINE PD_PRELIM PD"

    def test_criteria_without_a_window_do_not_wait(self):
        assert calls(run(course(20, 25), name="macdonald", no_recent_radiotherapy=False)) == "BASELINE PD"


class TestEvents:
    FIRST_LINE = (visit(-3, 50), visit(2, 20), visit(100, 25), visit(160, 25), visit(220, 29))

    @pytest.mark.parametrize(
        ("name", "expected"),
        [
            ("rano2_2d", "- - BASELINE SD PD"),
            ("mrano_2d", "- - BASELINE SD PD_PRELIM"),
            ("rano2010", "- BASELINE PD_PRELIM SD PD"),
            ("macdonald", "- BASELINE PD PD PD"),
        ],
    )
    def test_surgery_and_radiotherapy_set_the_baseline(self, name, expected):
        response = run(self.FIRST_LINE, radiotherapy(72), surgery(0), name=name)
        assert calls(response) == expected
        assert [(one.start, one.start_date) for one in response.episodes] == [("surgery", on(0))]

    def test_a_re_operation_opens_an_episode(self):
        response = run(course(20, 25, 11, 11), radiotherapy(-90), surgery(100))
        assert calls(response) == "BASELINE PD BASELINE SD"
        assert [one.progression_date for one in response.episodes] == [on(60), None]

    def test_a_scan_on_the_day_of_surgery_is_no_baseline(self):
        visits = course(20, 25, 11)
        assert calls(run(visits, radiotherapy(-90), surgery(60))) == "BASELINE - BASELINE"
        visits[1] = visit(60, 11, new_baseline=True)
        assert calls(run(visits, radiotherapy(-90), surgery(60))) == "BASELINE BASELINE SD"

    def test_a_scan_between_a_re_operation_and_its_radiotherapy(self):
        response = run(course(20, 25, 11, 12), radiotherapy(-90), surgery(100), radiotherapy(150))
        assert calls(response) == "BASELINE PD - BASELINE"
        assert "radiotherapy that ended on 2025-05-31" in response.calls[2].reason

    def test_late_radiotherapy_leaves_earlier_calls(self):
        response = run(
            course(20, 20, 25, 25, every=100), surgery(-1), radiotherapy(270), no_recent_radiotherapy=True
        )
        assert calls(response) == "BASELINE SD PD BASELINE"
        assert response.episodes[1].start == "end of radiotherapy"

    @pytest.mark.parametrize("start", [60, 88])
    def test_the_scan_before_a_new_treatment_keeps_its_call_and_is_the_next_baseline(self, start):
        response = run(course(20, 30, 20), treatment(start), no_recent_radiotherapy=True)
        assert calls(response) == "BASELINE PD PR_PRELIM"
        assert [call.baseline_date for call in response.calls] == [on(0), on(0), on(60)]
        assert (response.episodes[1].start_date, response.episodes[1].days_to_progression) == (
            on(start),
            120 - start,
        )

    def test_an_old_scan_is_no_baseline_for_a_new_treatment(self):
        response = run(course(20, 30, 20), treatment(89), no_recent_radiotherapy=True)
        assert calls(response) == "BASELINE PD BASELINE"

    def test_a_reset_names_the_progression_that_it_hides(self):
        response = run([visit(0, 20), visit(60, 30, new_baseline=True), visit(120, 30)])
        assert calls(response) == "BASELINE BASELINE SD"
        assert "would be PD" in notes(response.calls[1])

    def test_baselines_by_date(self):
        dates = [one.date for one in self.FIRST_LINE]
        history = History(events=(surgery(0), radiotherapy(72)))
        assert baselines(dates, {on(220)}, CRITERIA[DEFAULT], history) == [
            None,
            None,
            on(100),
            on(100),
            on(220),
        ]

    @pytest.mark.parametrize(
        ("day", "events", "stage"),
        [
            (0, (), Stage.FOLLOW_UP),
            (9, (surgery(300), surgery(10)), Stage.BEFORE),
            (10, (surgery(10),), Stage.EARLY),
            (17, (surgery(10),), Stage.EARLY),
            (18, (surgery(10),), Stage.FOLLOW_UP),
            (299, (surgery(10), surgery(300)), Stage.FOLLOW_UP),
            (302, (surgery(10), surgery(300)), Stage.EARLY),
            (9, (radiotherapy(0), surgery(10)), Stage.FOLLOW_UP),
        ],
    )
    def test_stage(self, day, events, stage):
        assert stage_on(on(day), events) is stage


class TestOverrides:
    def test_both_calls_are_kept(self):
        call = run([visit(0, 20), visit(60, 25, override=Call.SD)]).calls[1]
        assert (call.call, call.computed) == (Call.SD, Call.PD)
        assert "seen on perfusion" in call.reason

    @pytest.mark.parametrize(("override", "reason"), [(Call.NE, " "), (Call.BASELINE, "why not")])
    def test_bad_overrides_are_refused(self, override, reason):
        with pytest.raises(InputError, match="2025-03-02"):
            run([visit(0, 20), visit(60, 20, override=override, override_reason=reason)])

    def test_a_visit_that_is_not_evaluable_sets_no_nadir(self):
        assert calls(run([visit(0, 20), visit(60, override=Call.NE), visit(120, 20)])) == "BASELINE NE SD"

    def test_a_visit_that_is_not_evaluable_confirms_nothing(self):
        response = run([visit(0, 20), visit(60, 12), visit(120, 12, override=Call.NE)])
        assert (response.episodes[0].best_response, response.episodes[0].days_to_progression) == (Call.SD, 60)
        visits = [visit(0, 20), visit(30, 25), visit(60, 40, override=Call.NE), visit(90, 25)]
        assert calls(run(visits, name="mrano_2d")) == "BASELINE PD_PRELIM NE SD"

    def test_a_baseline_that_is_not_evaluable_allows_no_comparison(self):
        response = run([visit(0, 20, override=Call.NE), visit(60, 30), visit(120, 10)])
        assert (calls(response), response.episodes[0].growth_per_year) == ("NE NE NE", None)

    def test_progression_set_by_the_reader_stays(self):
        response = run([visit(0, 20), visit(60, 20, override=Call.PD), visit(120, 10)])
        assert calls(response) == "BASELINE PD PD"
        assert (response.episodes[0].best_response, response.episodes[0].progression_date) == (
            Call.PD,
            on(60),
        )

    def test_the_reader_confirms_preliminary_progression(self):
        visits = [visit(0, 20), visit(30, 25), visit(90, 25, override=Call.PD)]
        assert run(visits, radiotherapy(-28)).episodes[0].progression_date == on(30)

    def test_the_reader_asks_for_confirmation(self):
        for last, expected in ((25, "SD"), (28, "PD")):
            visits = [visit(0, 20), visit(60, 25, override=Call.PD_PRELIM), visit(120, last)]
            assert calls(run(visits)) == f"BASELINE PD_PRELIM {expected}"

    def test_dismissed_growth_must_grow_again(self):
        response = run([visit(0, 20), visit(60, 25, override=Call.SD), visit(120, 26), visit(180, 28)])
        assert (calls(response), response.episodes[0].progression_date) == ("BASELINE SD SD PD", on(180))

    @pytest.mark.parametrize("name", ["rano2_2d", "rano2010", "macdonald"])
    def test_a_dismissed_lesion_is_new_no_longer(self, name):
        visits = [visit(0, 40), visit(60, 40, ball(11, "B"), override=Call.SD), visit(120, 40, ball(11, "B"))]
        assert calls(run([*visits, visit(180, 40, ball(30, "B"))], name=name)) == "BASELINE SD SD PD"

    def test_a_response_set_by_the_reader_counts_and_can_be_confirmed(self):
        assert run([visit(0, 20), visit(60, 15, override=Call.PR)]).episodes[0].best_response == Call.PR
        visits = [visit(0, 20), visit(60, 15, override=Call.PR_PRELIM), visit(120, 14)]
        assert calls(run(visits)) == "BASELINE PR_PRELIM PR"

    def test_an_override_after_progression_does_not_undo_it(self):
        response = run([visit(0, 20), visit(60, 25), visit(120, 10, override=Call.PR), visit(180, 10)])
        assert (calls(response), response.episodes[0].best_response) == ("BASELINE PD PR PD", Call.PD)


class TestReport:
    @pytest.mark.parametrize(
        ("visits", "best"),
        [
            (course(20), None),
            (course(20, 12), Call.SD),
            (course(20, 12, 12, 30), Call.PR),
            ([*course(20, 12), visit(120)], Call.PR),
            (course(20, 30, 5, 5), Call.PD),
        ],
    )
    def test_best_response(self, visits, best):
        assert run(visits).episodes[0].best_response == best

    def test_time_to_progression_is_dated_back(self):
        (episode,) = run(
            [visit(100, 20), visit(130, 25), visit(190, 30)], surgery(0), radiotherapy(72)
        ).episodes
        assert (episode.days_to_progression, episode.censored, episode.best_response) == (130, False, Call.PD)

    def test_growth_per_year(self):
        visits = [visit(day, ball(20, product_mm2=400 + day)) for day in (0, 20, 300)]
        assert run(visits).episodes[0].growth_per_year == pytest.approx(365.25)
        assert run(visits[:2]).episodes[0].growth_per_year is None

    def test_thresholds_nadir_and_sums_after_progression(self):
        _, _, progressed, later = run(course(30, 20, 25, 40)).calls
        assert (progressed.nadir_date, progressed.progression_sum, progressed.response_sum) == (
            on(60),
            500,
            450,
        )
        assert progressed.reason == "The sum is 625 mm², 56.2% above the nadir of 400 mm²."
        assert later.sum == 1600

    def test_a_change_under_the_threshold_is_not_rounded_up_to_it(self):
        call = run([visit(0, 20), visit(60, ball(20, product_mm2=499.9))]).calls[1]
        assert "24.9% above" in call.reason
