"""Running one network on ONNX Runtime, which is imported only here and only when needed."""

import io
import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from neuroonc.errors import InputError
from neuroonc.segmentation import blocked
from neuroonc.segmentation.network_file import check_output, damaged

SIDE_MULTIPLE = 16
MOST_CORES = 32
KEPT_SESSIONS = 20  # the largest folder: nine members for each kind of brain, and two other networks
TRIAL_TOLERANCE = 0.01  # in logits: float32's rounding stays far below it, and half precision does not
OLDEST_RUNTIME = 1, 20
REINSTALL = (
    "Remove it with `pip uninstall onnxruntime onnxruntime-gpu onnxruntime-directml`, then install one of "
    "the three. For Slicer, write `PythonSlicer -m pip` in place of `pip`."
)

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Provider:
    name: str
    key: str
    options: dict[str, str] = field(default_factory=dict)
    session_options: dict[str, str] = field(default_factory=dict)
    run_options: dict[str, str] = field(default_factory=dict)


CPU = Provider("CPU", "CPUExecutionProvider")
CUDA = Provider(
    "CUDA",
    "CUDAExecutionProvider",
    # TF32 would change labels, and the default search would time every algorithm for every new box.
    {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"},
    run_options={"memory.enable_memory_arena_shrinkage": "gpu:0"},  # or each member keeps its own peak
)
DIRECT_ML = Provider("DirectML", "DmlExecutionProvider")
CORE_ML = Provider(
    "Core ML",
    "CoreMLExecutionProvider",
    {"ModelFormat": "MLProgram", "MLComputeUnits": "CPUAndGPU"},  # the Neural Engine has half precision
    {"session.disable_cpu_ep_fallback": "1"},  # or it takes a few layers, leaves the rest, and is slower
)
ACCELERATORS = (CUDA, DIRECT_ML, CORE_ML)

_threads = 0  # as many as there are cores
_here = threading.local()  # with this thread's share of them, if it has only a share
_one_at_a_time = threading.Lock()
_given_up: dict[Provider, str] = {}  # with the reason
_latest: Provider | None = None


class _UnfitError(Exception):
    """Why a provider that ONNX Runtime lists is of no use."""


def limit_threads(count: int) -> None:
    """For a process that shares the cores with others."""
    global _threads
    _threads = count


def latest_provider() -> str | None:
    """What ran the latest network in this process."""
    return _latest.name if _latest else None


def provider_notes() -> list[str]:
    return [
        f"{provider.name} {reason}, so the networks ran on the {latest_provider()} provider."
        for provider, reason in _given_up.items()
    ]


def side_by_side(work: Callable[[Item], None], pair: Sequence[Item]) -> None:
    """Two networks with half the cores each take less time than one after the other."""
    if len(pair) == 1 or _cores() == 1:
        list(map(work, pair))
        return
    _runtime()  # set up once, not by each thread
    with ThreadPoolExecutor(2, initializer=setattr, initargs=(_here, "threads", _cores() // 2)) as pool:
        list(pool.map(work, pair))


def _cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _threads or min(usable or 1, MOST_CORES)


def _thread_count() -> int:
    return getattr(_here, "threads", _threads)


def padded(values: np.ndarray) -> np.ndarray:
    """With zeros after the last three axes, up to the sides that a network takes."""
    extra = [0] * (values.ndim - 3) + [-side % SIDE_MULTIPLE for side in values.shape[-3:]]
    return np.pad(values, [(0, count) for count in extra]) if any(extra) else values


def logits(model: Path, channels: np.ndarray) -> np.ndarray:
    """[inputs, z, y, x] of any size to [outputs, z, y, x]."""
    image = np.ascontiguousarray(padded(channels)[None], np.float32)
    native = _runtime().capi.onnxruntime_pybind11_state
    faults = (native.InvalidProtobuf, native.InvalidArgument, native.InvalidGraph, native.NoSuchFile)
    try:
        out = _on_best_provider(model, image)
    except (OSError, *faults) as error:
        raise damaged(model) from error
    except (native.Fail, native.RuntimeException, native.NotImplemented) as error:
        if "alloc" in str(error).lower():
            raise MemoryError from error
        raise damaged(model) from error
    check_output(model, image, out)
    depth, height, width = channels.shape[1:]
    return out[0, :, :depth, :height, :width]


def _on_best_provider(model: Path, image: np.ndarray) -> np.ndarray:
    global _latest
    status, listed = model.stat(), _runtime().get_available_providers()
    stamp = (status.st_mtime_ns, status.st_size, status.st_ino, _thread_count())
    failures = {}
    for provider in (*(each for each in ACCELERATORS if each.key in listed and _worth_trying(each)), CPU):
        try:
            session, turn = _session(model, provider, stamp)
            with turn:
                out = _run(session, provider, image)
            break
        except Exception as error:  # each driver raises its own kinds
            if provider is CPU:
                raise
            failures[provider] = str(error) if isinstance(error, _UnfitError) else "could not run a network"
    _given_up.update(failures)  # only now is it clear that the model was not at fault
    _latest = CPU if provider in _given_up else provider  # the other of a pair may have failed on it
    return out


def _worth_trying(provider: Provider) -> bool:
    return provider not in _given_up and (provider is not CORE_ML or _core_ml_convolves_in_3d())


@cache
def _core_ml_convolves_in_3d() -> bool:
    """Every Mac lists it, and so far it does not. That is no fault of this machine's, and gets no note."""
    try:
        return CORE_ML.key in _load(blocked.small_network(), CORE_ML).get_providers()
    except Exception:  # noqa: BLE001 - whatever the refusal
        return False


@lru_cache(maxsize=KEPT_SESSIONS)
def _session(model: Path, provider: Provider, _stamp: tuple[int, ...]) -> tuple[Any, AbstractContextManager]:
    """Kept until the file is replaced. Only restated networks are known to be small enough to run at once."""
    block = provider is CPU and _block_size()
    if block and (restated := blocked.in_blocks(model.read_bytes(), block)):
        return _load(restated, CPU, _thread_count()), nullcontext()
    session = _load(str(model), provider, _threads)
    if provider.key not in session.get_providers():
        raise _UnfitError("is installed but could not start")
    if provider is not CPU and not _agrees(session, provider, str(model), 2 * SIDE_MULTIPLE):
        raise _UnfitError("gave another answer than the CPU")
    return session, _one_at_a_time


@cache
def _block_size() -> int | None:
    """None where ONNX Runtime's blocked convolutions are missing, untimed, or not as `blocked` has them."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return None
    try:
        block = _run(_load(blocked.block_probe(), CPU), CPU, np.zeros((1, 4, 1, 1, 1), np.float32)).size
        plain = blocked.small_network()
        restated = _load(blocked.in_blocks(plain, block), CPU)
        return block if _agrees(restated, CPU, plain, SIDE_MULTIPLE) else None
    except Exception:  # noqa: BLE001 - they are no public part of it, so any release may change them
        return None


def _agrees(session: Any, provider: Provider, plain: str | bytes, side: int) -> bool:
    """With the CPU on the model as it was given, on a cube of noise."""
    shape = (1, session.get_inputs()[0].shape[1], side, side, side)
    trial = np.random.default_rng(0).standard_normal(shape, np.float32)
    found, expected = _run(session, provider, trial), _run(_load(plain, CPU), CPU, trial)
    return np.allclose(found, expected, rtol=1e-4, atol=TRIAL_TOLERANCE)


def _load(model: str | bytes | None, provider: Provider, threads: int = 1) -> Any:
    ort = _runtime()
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures are raised
    options.enable_mem_pattern = False  # DirectML forbids it, and no two inputs have the same size
    if isinstance(model, bytes):  # restated: optimising it would only cost time and memory
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    shared = {"session.intra_op.allow_spinning": "0", "session.use_env_allocators": "1"}
    for key, value in (shared | provider.session_options).items():
        options.add_session_config_entry(key, value)
    session = ort.InferenceSession(model, options, [(provider.key, provider.options)], enable_fallback=0)
    session.disable_fallback()
    return session


def _run(session: Any, provider: Provider, image: np.ndarray) -> np.ndarray:
    options = _runtime().RunOptions()
    for key, value in provider.run_options.items():
        options.add_run_config_entry(key, value)
    return session.run(["logits"], {"image": image}, options)[0]


@cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # official builds report to their maker unless told first
    try:
        import onnxruntime as ort

        release = tuple(map(int, ort.__version__.split(".")[:2]))  # what is left of a removed one has none
    except (ImportError, OSError, AttributeError) as error:
        raise InputError(f"ONNX Runtime does not load ({error}). {_remedy()}") from error
    if release < OLDEST_RUNTIME:
        raise InputError(f"ONNX Runtime {ort.__version__} is too old for the networks. {REINSTALL}")
    ort.disable_telemetry_events()
    if CUDA.key in ort.get_available_providers() and hasattr(ort, "preload_dlls"):
        with redirect_stdout(io.StringIO()):
            ort.preload_dlls()  # finds CUDA and cuDNN where pip puts them
    # One pool of memory for all sessions: fresh pages for each network would take two fifths of its time.
    memory = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(memory, ort.OrtArenaCfg(0, -1, -1, -1))
    return ort


def _remedy() -> str:
    if platform.system() == "Windows":
        return f"Install Microsoft's latest Visual C++ Redistributable. If that does not help: {REINSTALL}"
    return REINSTALL
