"""Runs the click-through tests in desktop Slicer, with the real mouse. See `Testing/run --slicer`."""
