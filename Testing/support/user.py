"""Whatever plays the user: the test host, or the real mouse when the tests run inside desktop Slicer."""

import sys

ON_DESKTOP = "PythonQt" in sys.modules

if ON_DESKTOP:
    from desktop import user
else:
    import host as user

__all__ = ["ON_DESKTOP", "user"]
