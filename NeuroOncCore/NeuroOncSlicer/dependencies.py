"""The one package that Slicer lacks, installed only on consent."""

import subprocess
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer.packaging

from neuroonc.errors import InputError

REQUIREMENT = "onnxruntime>=1.20"
BY_HAND = f'To install it by hand, run: PythonSlicer -m pip install "{REQUIREMENT}"'


def ensure_runtime() -> None:
    if slicer.packaging.pip_check(REQUIREMENT):
        return
    with TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text(f"numpy=={version('numpy')}\n", encoding="utf-8")  # Slicer must keep its own
        try:
            slicer.packaging.pip_ensure(REQUIREMENT, constraints=constraints, requester="NeuroOnc")
        except subprocess.CalledProcessError as error:
            raise InputError(
                f"ONNX Runtime could not be installed. Check the network or proxy and run again. {BY_HAND}"
            ) from error
        except RuntimeError as error:
            raise InputError(
                "Nothing was run: the networks need ONNX Runtime, and its installation was declined."
            ) from error
    if not slicer.packaging.pip_check(REQUIREMENT):
        raise InputError(f"The networks need ONNX Runtime. {BY_HAND}")
