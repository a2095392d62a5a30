"""The name and colour of each segment, by its lower-case Label or Aside name."""

import json
from importlib.resources import files
from typing import NamedTuple


class Style(NamedTuple):
    name: str
    colour: list[float]


STYLES = {
    key: Style(**style)
    for key, style in json.loads((files("neuroonc") / "resources" / "segments.json").read_bytes()).items()
}
