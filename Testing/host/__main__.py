"""`python -m host MODULE` runs that module's self-test, as `Slicer --testing` would."""

import argparse
import sys

import slicer

from . import errors, load_extension
from .application import app

parser = argparse.ArgumentParser(prog="python -m host", description=__doc__)
parser.add_argument("module")
name = parser.parse_args().module

app.testing = True
load_extension()
if name not in slicer.selfTests:
    parser.error(f"no module named {name}; choose from {', '.join(slicer.selfTests)}")
slicer.selfTests[name]()
app.processEvents()
if errors:
    sys.exit(f"{name} failed, having logged:\n" + "\n".join(map(str, errors)))
print(f"{name} passed")
