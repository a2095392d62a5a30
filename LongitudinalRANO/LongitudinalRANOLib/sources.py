"""Filling the visit table from loaded volumes, a Sequence, or files that a worker has read."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from datetime import date
from typing import NamedTuple

import slicer

from LongitudinalRANOLib.plan import Plan
from neuroonc.clinical.course import Findings, Tumour
from neuroonc.clinical.response.criteria import MENINGIOMA
from neuroonc.errors import InputError
from neuroonc.imaging.dicom.series import Series, refuse_two_patients
from neuroonc.imaging.sequences import Sequence, recognise
from neuroonc.imaging.sorting import dicom_studies
from neuroonc.imaging.volume import Volume
from neuroonc.tables.dates import date_in_name
from neuroonc.workflows.loading import LoadedSeries
from NeuroOncSlicer.dicom import dicom_series
from NeuroOncSlicer.provenance import add_scan
from NeuroOncSlicer.segments import UNMEASURED
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.study_nodes import LABELS, several_patients
from NeuroOncSlicer.volumes import Snapshot, add_volume, loaded_scans, loose_scan


class _Group(NamedTuple):
    day: date | None
    nodes: list[Node]
    scans: dict[Sequence, Node]


def add_loaded_volumes(plan: Plan) -> None:
    """Those not in the table yet, by date or else by folder. A sequence with two candidates is left empty."""
    used = [node for entry in plan.entries for node in plan.nodes(entry.key).values()]
    groups = _loaded_visits()
    if problem := several_patients(used + [node for group in groups for node in group.nodes]):
        raise InputError(problem)
    fresh = [group for group in groups if not all(node in used for node in group.nodes)]
    if not fresh:
        raise InputError(
            "No further loaded volume is recognised as a T1c, T1, T2 or FLAIR. Add the visit by hand."
        )
    days = [group.day for group in groups]
    if twice := next((group.day for group in fresh if group.day and days.count(group.day) > 1), None):
        raise InputError(f"Two loaded studies are dated {twice}. Remove one, or add the visit by hand.")
    for day, nodes, scans in fresh:
        owners = (e.key for e in plan.entries if any(node in nodes for node in plan.nodes(e.key).values()))
        key = next(owners, None) or plan.key_on(day) or plan.add(day)
        for sequence, node in scans.items():
            if node not in used and not plan.node(key, sequence) and not plan.chosen(key, sequence):
                plan.assign(key, sequence, node)


def _loaded_visits() -> list[_Group]:
    nodes = {node.GetID(): node for node in loaded_scans()}
    scans = {key: loose_scan(node) for key, node in nodes.items()}
    named: dict[object, list[Node]] = {}
    for key, scan in scans.items():
        if scan.is_anatomical and not scan.series:
            named.setdefault(_date_of(nodes[key]) or scan.folder, []).append(nodes[key])
    return [
        _Group(
            study.day, [nodes[key] for key in study.keys], {s: nodes[key] for s, key in study.chosen.items()}
        )
        for study in dicom_studies(scans)
    ] + [
        _Group(day if isinstance(day, date) else None, group, _by_name(group)) for day, group in named.items()
    ]


def _by_name(nodes: list[Node]) -> dict[Sequence, Node]:
    found, scans = recognise((node.GetName() for node in nodes), operated=True), {}
    for sequence, names in found.items():
        candidates = [node for node in nodes if node.GetName() in names]
        if len(candidates) == 1 and sum(names[0] in others for others in found.values()) == 1:
            scans[sequence] = candidates[0]
    return scans


def add_sequence(plan: Plan, node: Node) -> None:
    """Each frame is one visit's scan. The Sequence's name says which; its index or frames' names say when."""
    frames = [node.GetNthDataNode(number) for number in range(node.GetNumberOfDataNodes())]
    if not frames or not all(frame.IsA("vtkMRMLScalarVolumeNode") for frame in frames):
        raise InputError(f"{node.GetName()} is not a Sequence of volumes.")
    named = list(recognise([node.GetName()]))
    if len(named) != 1:
        raise InputError(
            f"Rename the Sequence {node.GetName()} to say whether it holds T1c, T1, T2 or FLAIR."
        )
    undated = [entry.key for entry in plan.entries if not entry.date and not plan.node(entry.key, named[0])]
    for number, frame in enumerate(frames):
        day = date_in_name(node.GetNthIndexValue(number)) or date_in_name(frame.GetName() or "")
        # An undated second Sequence of the same length goes frame by frame with the first.
        key = plan.key_on(day) or (
            undated[number] if not day and len(undated) == len(frames) else plan.add(day)
        )
        if not plan.node(key, named[0]):
            plan.choose(
                key, named[0], add_volume(Snapshot.of(frame), f"{node.GetName()} {day or number + 1}")
            )


def add_series(plan: Plan, series: LoadedSeries) -> None:
    """A visit that is in the table already keeps its scans, and any findings that have been entered."""
    held = [dicom_series(node) for entry in plan.entries for node in plan.nodes(entry.key).values()]
    refuse_two_patients([*held, *(source for visit in series.visits for source in visit.sources.values())])
    plan.set_events({*plan.events, *series.events})
    dates = [visit.date for visit in series.visits if visit.date]
    if twice := next((day for day in dates if dates.count(day) > 1), None):
        raise InputError(f"Two folders are dated {twice}.")
    differing = []
    while series.visits:  # each is freed as it becomes nodes, or the series would be in memory twice
        visit = series.visits.pop(0)
        if known := plan.key_on(visit.date):
            if plan.entry(known).findings == Findings():
                plan.set_findings(known, **asdict(visit.findings))
            elif visit.findings not in (Findings(), plan.entry(known).findings):
                differing.append(str(visit.date))
        else:
            key = plan.add(visit.date, visit.findings)
            for sequence, scan in visit.scans.items():
                name, source = f"{visit.name} {Sequence(sequence).display_name}", visit.sources.get(sequence)
                name += f", {source.name}" if isinstance(source, Series) else ""
                plan.assign(key, sequence, add_scan(scan, name, source))
            if visit.labels is not None:
                plan.assign(key, LABELS, mask := add_volume(visit.labels, f"{visit.name} mask"))
                if visit.unmeasured is not None:
                    mask.SetAttribute(UNMEASURED, json.dumps(visit.unmeasured))
    if differing:
        raise InputError(
            f"Loaded, but the findings entered here were kept over the table's for {', '.join(differing)}."
        )


def add_meningioma(plan: Plan, scans: Mapping[Sequence, Node], labels: Volume) -> None:
    """It starts a series, or renews the mask of the visit that has this T1c."""
    t1c = scans[Sequence.T1C]
    key = next((entry.key for entry in plan.entries if plan.node(entry.key, Sequence.T1C) is t1c), None)
    if plan.entries and not key:
        raise InputError(
            "LongitudinalRANO holds visits already, which may be another patient's. If this scan belongs "
            "with them, add it there first; if not, remove them."
        )
    plan.set_settings(criteria=MENINGIOMA, tumour=Tumour.ENHANCING, meningioma=True, scheme=None)
    key = key or plan.add(_date_of(t1c))
    for sequence, node in scans.items():
        plan.choose(key, sequence, node)
    plan.choose(key, LABELS, add_volume(labels, "Meningioma mask"))


def _date_of(node: Node) -> date | None:
    """From its DICOM study, its name or its folder."""
    tree, scan = slicer.mrmlScene.GetSubjectHierarchyNode(), loose_scan(node)
    if scan.series and scan.series.day:
        return scan.series.day
    item = tree.GetItemByDataNode(node)
    attribute = slicer.vtkMRMLSubjectHierarchyConstants.GetDICOMStudyDateAttributeName()
    study_date = tree.GetItemAttribute(tree.GetItemParent(item), attribute) if item else ""
    return next(
        filter(None, map(date_in_name, (study_date, scan.name, scan.folder.name if scan.folder else ""))),
        None,
    )
