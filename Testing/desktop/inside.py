"""The script that Slicer runs: one test, named by NEUROONC_TEST."""

import os
import sys
from pathlib import Path

import slicer

skips = []


class Outcomes:
    def pytest_runtest_logreport(self, report):
        if report.skipped:
            skips.append(report)
        elif report.failed and report.when != "teardown":
            from support.panel import OUTPUT, user

            OUTPUT.mkdir(exist_ok=True)
            user.screenshot(OUTPUT / f"failed-{report.head_line}.png")


status = 1
try:
    testing = Path(__file__).resolve().parents[1]
    sys.path.insert(0, str(testing))
    import pytest

    import NeuroOncSlicer
    from desktop.__main__ import SKIPPED

    # An installed extension's packages come before the checkout's, even with the settings disabled.
    if Path(NeuroOncSlicer.__file__).parents[1] != Path(slicer.modules.neuroonccore.path).parent:
        print("This Slicer has NeuroOnc installed. Uninstall it, or pass --installed.", file=sys.__stdout__)
        raise RuntimeError("the checkout is not what would be tested")

    sys.stdout = sys.__stdout__  # Slicer's own would copy pytest's report into the log
    os.chdir(testing.parent)
    options = ["--capture=no", "--tb=short", "-q", "-o", "pythonpath="]
    options += ["-p", "no:faulthandler", "-p", "no:logging", "-p", "no:cacheprovider"]
    status = pytest.main([os.environ["NEUROONC_TEST"], *options], [Outcomes()])
    status = status or (SKIPPED if skips else 0)
finally:
    slicer.util.exit(int(status))
