"""Dialogs, answered by the test instead of a person."""

from collections import deque

from PySide6 import QtWidgets

from .error_log import errors
from .facade import wrap

answers = deque()
dialogs = []  # the text of every dialog shown
opened_urls = []


def answer(value):
    """Queue the next dialog's answer: a bool for a message box, a path ("" cancels) for a file dialog."""
    answers.append(value)


def ask(text):
    dialogs.append(text)
    if not answers:
        errors.append(AssertionError(f"unexpected dialog: {text}"))
        return None
    return answers.popleft()


def message_box(text, parent=None, **properties):
    """Every `slicer.util.*Display` function ends here."""
    box = QtWidgets.QMessageBox
    offered = properties.get("standardButtons", wrap(box.Ok))
    preferred = (box.Yes, box.Ok) if ask(text) else (box.No, box.Cancel, box.Ok)
    return next(button for button in wrap(preferred) if offered & button)


def file_dialog(parent=None, caption="", *options):
    """PythonQt returns the path alone, without the chosen filter."""
    return str(ask(caption) or "")


def open_url(url):
    opened_urls.append(url.toString())
    return True
