"""Runs one workflow in a process of its own, for a caller who must stay responsive.

The two share a private folder. Progress goes to standard output, a line of JSON for each step.
"""

import json
import os
import pickle
import shutil
import threading
import time
import traceback
from pathlib import Path

from neuroonc.errors import InputError

REQUEST = "request.pickle"  # a function and its keyword arguments; deleting it cancels the job
ANSWER = "answer.pickle"  # the function's result, or an InputError


def serve(folder: Path) -> None:
    function, arguments = pickle.loads((folder / REQUEST).read_bytes())
    threading.Thread(target=_watch, args=[folder], daemon=True).start()

    def progress(step: str, share: float) -> None:
        try:
            print(json.dumps([step, share]), flush=True)
        except OSError:  # the caller is gone
            _abandon(folder)

    try:
        answer = function(**arguments, progress=progress)
    except InputError as error:
        answer = InputError(str(error))
    except MemoryError:
        answer = InputError("The computer ran out of memory. Close other programs and run again.")
    except Exception as error:  # noqa: BLE001 - its text could hold patient data, so only its kind and place go on
        place = traceback.extract_tb(error.__traceback__)[-1]
        answer = InputError(
            f"The job failed on a fault in NeuroOnc ({type(error).__name__} in {Path(place.filename).name}, "
            f"line {place.lineno}). Please report it."
        )
    progress("Finishing", 1)
    with (folder / ANSWER).open("wb") as file:
        pickle.dump(answer, file, pickle.HIGHEST_PROTOCOL)


def _watch(folder: Path) -> None:
    while (folder / REQUEST).exists():
        time.sleep(0.1)
    _abandon(folder)


def _abandon(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)
