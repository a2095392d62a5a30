"""Starts a new Slicer for each test, so that every test meets the views as a new user does."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

TESTING = Path(__file__).resolve().parents[1]
TESTS = TESTING / "modules/click_through"
MODULES = ("NeuroOncCore", "GliomaEOR", "LongitudinalRANO", "MeningiomaResectability")
TIME_LIMIT_S = 400
SKIPPED = 77  # the exit status of `inside.py` for a test that was skipped


def collect(selection):
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", TESTS, *selection]
    listing = subprocess.run(command, capture_output=True, text=True, check=False)
    if listing.returncode:
        sys.exit(listing.stdout + listing.stderr)
    return [line for line in listing.stdout.splitlines() if "::" in line]


def run(launcher, test, installed):
    """Returns "passed", "skipped" or "failed". Slicer's output is shown only for a failure."""
    command = [launcher, "--no-splash", "--ignore-slicerrc", "--python-script", TESTING / "desktop/inside.py"]
    if not installed:
        command += ["--disable-settings", "--additional-module-paths"]
        command += [TESTING.parent / module for module in MODULES]
    environment = os.environ | {"NEUROONC_TEST": test, "PYTHONPATH": os.environ["NEUROONC_PACKAGES"]}
    done = subprocess.run(
        ["timeout", str(TIME_LIMIT_S), *command],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode == SKIPPED:
        return "skipped"
    if done.returncode == 0 and "1 passed" in done.stdout:
        return "passed"
    print(done.stdout)
    return "failed"


def main():
    parser = argparse.ArgumentParser(prog="Testing/run --slicer", description=__doc__, allow_abbrev=False)
    parser.add_argument("launcher")
    parser.add_argument("--installed", action="store_true", help="test the extension that Slicer has")
    arguments, selection = parser.parse_known_args()
    outcomes = []
    for test in collect(selection):
        outcomes.append(run(arguments.launcher, test, arguments.installed))
        print(test, outcomes[-1], flush=True)
    print(", ".join(f"{outcomes.count(each)} {each}" for each in ("passed", "failed", "skipped")))
    sys.exit("failed" in outcomes)


if __name__ == "__main__":
    main()
