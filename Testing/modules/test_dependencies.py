"""What the panels ask pip for, and what they say when that cannot work."""

import subprocess
import sys
from types import SimpleNamespace

import packaging.tags
import pytest
import slicer.packaging

from neuroonc.errors import InputError
from neuroonc.segmentation import runtime
from NeuroOncSlicer import dependencies


@pytest.fixture
def requested(monkeypatch):
    """pip lists none of our packages, and fails to install them."""
    requests = []

    def pip_ensure(requirements, **options):
        requests.extend(requirements)
        raise subprocess.CalledProcessError(1, "pip install")

    monkeypatch.setattr(slicer.packaging, "pip_check", lambda requirements: False)
    monkeypatch.setattr(slicer.packaging, "pip_ensure", pip_ensure)
    return requests


def test_a_gpu_build_of_the_runtime_is_left_alone(requested):
    """It can be imported as `onnxruntime`, but pip knows it by another name."""
    dependencies.ensure_runtime()
    assert requested == []


@pytest.mark.parametrize(
    ("system", "has_wheel"),
    [
        (list(packaging.tags.mac_platforms((12, 0), "x86_64")), False),
        (list(packaging.tags.mac_platforms((13, 0), "x86_64")), True),
        (list(packaging.tags.mac_platforms((15, 0), "arm64")), True),
        (["manylinux_2_17_x86_64", "linux_x86_64"], False),
        (["win_amd64"], True),
    ],
)
def test_a_system_without_a_wheel_is_told_so(requested, monkeypatch, system, has_wheel):
    monkeypatch.setattr(dependencies, "find_spec", lambda name: None)
    monkeypatch.setattr(packaging.tags, "platform_tags", lambda: system)
    with pytest.raises(InputError, match="network or proxy" if has_wheel else "needs macOS 13"):
        dependencies.ensure_runtime()
    assert bool(requested) == has_wheel


@pytest.mark.parametrize(
    ("found", "system", "words"),
    [
        (None, "Linux", "does not load.*pip uninstall"),
        (None, "Windows", r"does not load.*Visual C\+\+"),
        (SimpleNamespace(), "Linux", "does not load.*pip uninstall"),
        (SimpleNamespace(__version__="1.9.0"), "Linux", "1.9.0 is too old.*pip uninstall"),
    ],
)
def test_a_runtime_that_cannot_be_used_gets_its_remedy(monkeypatch, found, system, words):
    monkeypatch.setitem(sys.modules, "onnxruntime", found)
    monkeypatch.setattr(runtime.platform, "system", lambda: system)
    with pytest.raises(InputError, match=words):
        runtime._runtime.__wrapped__()
