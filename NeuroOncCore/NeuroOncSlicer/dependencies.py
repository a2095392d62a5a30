"""The packages that Slicer lacks, installed only on consent."""

import subprocess
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import slicer.packaging

from neuroonc.errors import InputError

REQUIREMENT = "onnxruntime>=1.20"
RADIOMICS = "SlicerRadiomics"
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


def install_radiomics() -> None:
    """From Slicer's catalogue, as pip would need a compiler. It can be used once Slicer has restarted."""
    if not slicer.util.confirmOkCancelDisplay(
        f"PyRadiomics comes with the {RADIOMICS} extension. Download and install it now?"
    ):
        raise InputError("PyRadiomics was not installed. The published model does not need it.")
    manager = slicer.app.extensionsManagerModel()
    if not manager:
        raise InputError(f"This Slicer has no Extensions Manager to install {RADIOMICS} from.")
    interactive, manager.interactive = manager.interactive, False  # or it would ask again
    installed = manager.installExtensionFromServer(RADIOMICS, False)
    manager.interactive = interactive
    if not installed:
        raise InputError(
            f"{RADIOMICS} could not be installed. Check the network, or use the Extensions Manager."
        )
