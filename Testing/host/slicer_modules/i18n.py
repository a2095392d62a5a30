"""`slicer.i18n`, in English."""


def tr(text):
    return text


def translate(context, text):
    return text
