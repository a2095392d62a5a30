"""Which files a volume came from: a result needs them to be opened again, and to go back to PACS."""

import json
from collections.abc import Mapping
from pathlib import Path

from neuroonc.imaging.dicom.series import Series, Source
from neuroonc.imaging.sequences import Sequence
from neuroonc.imaging.study import StudyFiles
from neuroonc.imaging.volume import Volume
from neuroonc.reporting.inputs import source_json
from NeuroOncSlicer.dicom import INSTANCES, SOURCE, dicom_series
from NeuroOncSlicer.state import Node
from NeuroOncSlicer.volumes import add_volume


def add_scan(scan: Volume, name: str, source: Source | None) -> Node:
    """For a scan that the worker has read."""
    node = add_volume(scan, name)
    if source:
        node.SetAttribute(SOURCE, json.dumps(source_json(source)))
    return node


def study_files(nodes: Mapping[str, Node]) -> StudyFiles | None:
    """None unless every scan still lies where its files put it."""
    sources = {sequence: _source(nodes[sequence]) for sequence in Sequence if sequence in nodes}
    known = {sequence: source for sequence, source in sources.items() if source}
    return StudyFiles(known) if known and known == sources else None


def _source(node: Node) -> Source | None:
    if node.GetParentTransformNode():
        return None
    if stored := json.loads(node.GetAttribute(SOURCE) or "null"):
        if isinstance(stored, str):
            return Path(stored)
        return Series(tuple(map(Path, stored["files"])), number=stored["series"])
    if node.GetAttribute(INSTANCES):
        return dicom_series(node)
    file = node.GetStorageNode() and node.GetStorageNode().GetFileName()
    return Path(file) if file and Path(file).is_file() else None
