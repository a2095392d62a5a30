"""Filling the visit table from loaded volumes, a Sequence, or files that a worker has read."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import date

import slicer

from LongitudinalRANOLib.plan import Plan
from neuroonc.clinical.course import Findings, Tumour
from neuroonc.clinical.response.criteria import MENINGIOMA
from neuroonc.errors import InputError
from neuroonc.imaging.sequences import Sequence, recognise
from neuroonc.imaging.volume import Volume
from neuroonc.tables.dates import date_in_name
from neuroonc.workflows.loading import LoadedSeries
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.study_nodes import LABELS, several_patients
from NeuroOncSlicer.volumes import Snapshot, add_volume, loaded_scans, loose_scan


def add_loaded_volumes(plan: Plan) -> None:
    """Those not in the table yet, by date or else by folder. A sequence with two candidates is left empty."""
    used = [node for entry in plan.entries for node in plan.nodes(entry.key).values()]
    groups: dict[object, list[Node]] = {}
    for node in loaded_scans():
        if recognise([node.GetName()]):
            groups.setdefault(_date_of(node) or loose_scan(node).folder, []).append(node)
    if problem := several_patients(used + [node for nodes in groups.values() for node in nodes]):
        raise InputError(problem)
    fresh = {group: nodes for group, nodes in groups.items() if not all(node in used for node in nodes)}
    if not fresh:
        raise InputError(
            "No further loaded volume is named as a T1c, T1, T2 or FLAIR. Add the visit by hand."
        )
    for group, nodes in fresh.items():
        day = group if isinstance(group, date) else None
        owners = (e.key for e in plan.entries if any(node in nodes for node in plan.nodes(e.key).values()))
        key = next(owners, None) or plan.key_on(day) or plan.add(day)
        found = recognise((node.GetName() for node in nodes), operated=True)
        for sequence, names in found.items():
            candidates = [node for node in nodes if node.GetName() in names]
            unique = len(candidates) == 1 and sum(names[0] in others for others in found.values()) == 1
            if (
                unique
                and candidates[0] not in used
                and not plan.node(key, sequence)
                and not plan.chosen(key, sequence)
            ):
                plan.assign(key, sequence, candidates[0])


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
                plan.assign(
                    key, sequence, add_volume(scan, f"{visit.name} {Sequence(sequence).display_name}")
                )
            if visit.labels is not None:
                plan.assign(key, LABELS, add_volume(visit.labels, f"{visit.name} mask"))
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
    item = tree.GetItemByDataNode(node)
    attribute = slicer.vtkMRMLSubjectHierarchyConstants.GetDICOMStudyDateAttributeName()
    study_date = tree.GetItemAttribute(tree.GetItemParent(item), attribute) if item else ""
    return next(
        filter(None, map(date_in_name, (study_date, scan.name, scan.folder.name if scan.folder else ""))),
        None,
    )
