"""The packages that Slicer lacks, installed only on consent."""

import subprocess
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from neuroonc.errors import InputError
from NeuroOncSlicer.workers import workers

RUNTIME = ["onnxruntime>=1.20"]
REPORT = ["matplotlib>=3.9", "reportlab>=4.2"]
RADIOMICS = ["pyradiomics-bhklab==3.1.4"]
SLICERS_OWN = ("numpy", "pillow")  # which must stay as they are
# The oldest systems for which some release in RUNTIME has a wheel.
RUNTIME_PLATFORMS = {
    "win_amd64",
    "win_arm64",
    "macosx_13_0_universal2",
    "manylinux_2_27_x86_64",
    "manylinux_2_27_aarch64",
}
NO_WHEEL = (
    "ONNX Runtime, which runs the networks, is not made for this system. It needs macOS 13, 64-bit Windows, "
    "or a Linux with glibc 2.27, or anything later. Update the system, or use another computer."
)
CHECK_NETWORK = "Check the network or proxy and try again."
NEEDS_COMPILER = "That needs the network and a C compiler. NeuroOnc's extension package has it built in."


def ensure_runtime() -> None:
    """Installs ONNX Runtime unless Slicer has any build of it: pip would write ours over a GPU build."""
    from packaging.tags import platform_tags  # late, so that a module opens sooner

    if find_spec("onnxruntime"):
        return
    if RUNTIME_PLATFORMS.isdisjoint(platform_tags()):
        raise InputError(NO_WHEEL)
    _ensure(RUNTIME, "the networks need", "ONNX Runtime")


def ensure_report() -> None:
    _ensure(REPORT, "the report needs", "Matplotlib and ReportLab")


def ensure_radiomics() -> None:
    """Compiles PyRadiomics, for modules that run from a checkout."""
    _ensure(RADIOMICS, "the features need", "PyRadiomics", NEEDS_COMPILER)


def _ensure(requirements: list[str], need: str, name: str, remedy: str = CHECK_NETWORK) -> None:
    import slicer.packaging  # late, so that a module opens sooner

    if slicer.packaging.pip_check(requirements):
        return
    workers().retire(unused_too=True)  # Windows cannot replace a library that is loaded
    quoted = " ".join(f'"{each}"' for each in requirements)
    by_hand = f"To install it by hand, run: PythonSlicer -m pip install {quoted}"
    with TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text(
            "".join(f"{each}=={version(each)}\n" for each in SLICERS_OWN), encoding="utf-8"
        )
        try:
            slicer.packaging.pip_ensure(requirements, constraints=constraints, requester="NeuroOnc")
        except subprocess.CalledProcessError as error:
            raise InputError(f"{name} could not be installed. {remedy} {by_hand}") from error
        except RuntimeError as error:
            raise InputError(f"Nothing was run: {need} {name}, and the installation was declined.") from error
    if not slicer.packaging.pip_check(requirements):
        raise InputError(f"{need.capitalize()} {name}. {by_hand}")
