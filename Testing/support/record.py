"""What a test hears from Slicer, on the test host and on the desktop: its errors and its dialogs."""

import sys
from collections import deque

errors = []  # what Slicer only logs, and a test must fail on
answers = deque()
dialogs = []  # the text of every dialog shown
# Slicer logs this itself when it reads any scene with an oblique view, and restores the view anyway.
HARMLESS = "invalid orientation preset name: Reformat"


def log_error(text):
    if HARMLESS not in text:
        errors.append(text)


def log_exception(kind, exception, traceback):
    """A `sys.excepthook`, through which VTK and PythonQt report exceptions in observers and slots."""
    errors.append(exception)
    sys.__excepthook__(kind, exception, traceback)


def answer(value):
    """Queue the next dialog's answer: a bool for a message box, a path ("" cancels) for a file dialog."""
    answers.append(value)


def ask(text):
    dialogs.append(text)
    if not answers:
        errors.append(AssertionError(f"unexpected dialog: {text}"))
        return None
    return answers.popleft()


def answer_dialogs(qt, slicer):
    """Makes the queued answers stand in for message boxes and file dialogs."""

    def message_box(text, parent=None, **properties):
        box = qt.QMessageBox
        offered = properties.get("standardButtons", box.Ok)
        preferred = (box.Yes, box.Ok) if ask(text) else (box.No, box.Cancel, box.Ok)
        return next(button for button in preferred if offered & button)

    def file_dialog(parent=None, caption="", *options):
        return str(ask(caption) or "")

    slicer.util.messageBox = message_box  # every `slicer.util.*Display` function ends here
    kinds = ("getExistingDirectory", "getOpenFileName", "getSaveFileName")
    qt.QFileDialog = type("QFileDialog", (), dict.fromkeys(kinds, file_dialog))
