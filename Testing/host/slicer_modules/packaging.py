"""`slicer.packaging`: it checks and asks as Slicer does, and never installs."""

from importlib import metadata

import slicer
from packaging.requirements import InvalidRequirement, Requirement


def _parse(requirements):
    if isinstance(requirements, list):
        return [Requirement(str(requirement)) for requirement in requirements]
    if not isinstance(requirements, str | Requirement):
        raise TypeError(f"Slicer takes a str, a Requirement or a list, not {type(requirements).__name__}")
    try:
        return [Requirement(str(requirements))]
    except InvalidRequirement:
        return _parse(requirements.split())


def _is_met(requirement):
    if requirement.marker and not requirement.marker.evaluate():
        return True
    try:
        return metadata.version(requirement.name) in requirement.specifier
    except metadata.PackageNotFoundError:
        return False


def pip_check(req):
    return all(map(_is_met, _parse(req)))


def pip_ensure(
    requirements,
    constraints=None,
    skip_packages=None,
    prompt_install=True,
    prompt_restart=True,
    requester=None,
    skip_in_testing=True,
    show_progress=True,
):
    missing = [str(requirement) for requirement in _parse(requirements) if not pip_check(requirement)]
    if not missing or (skip_in_testing and slicer.app.testingEnabled()):
        return
    if prompt_install and not slicer.util.confirmOkCancelDisplay(f"Install {', '.join(missing)}?"):
        raise RuntimeError("User declined package installation")
