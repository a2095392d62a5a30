"""A strict PythonQt-style view of PySide6: refuse here what the real application would refuse."""

import enum
import inspect
import json
import sys
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

from PySide6 import QtCore
from shiboken6 import Shiboken

API = json.loads(Path(__file__).with_name("real_api.json").read_text())
SLICER_CLASSES = API["slicer"]  # what each class offers to Python in Slicer 5.12
QT_CLASSES = API["notInQt5"]  # the Qt classes on offer, each with the members that Qt 5.15 lacks


class Enum(int):
    """PythonQt enums are ints. Remember the PySide member so that it can be handed back."""

    def __new__(cls, member):
        self = super().__new__(cls, member.value)
        self.member = member
        return self

    def __or__(self, other):
        return Enum(type(self.member)(int(self) | other))

    def __and__(self, other):
        return Enum(type(self.member)(int(self) & other))


def wrap(value):
    if isinstance(value, enum.Enum):
        return Enum(value)
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if not isinstance(value, Shiboken.Object):
        return value
    proxy = object.__new__(facade(type(value)))
    proxy.__dict__["_raw"] = value
    return proxy


def unwrap(value):
    if isinstance(value, list | tuple):
        return [unwrap(item) for item in value]
    if isinstance(value, Enum):
        return value.member
    return value._raw if isinstance(value, Proxy) else value


def positional(function):
    """PythonQt takes no keyword arguments."""
    return lambda *args: wrap(function(*unwrap(args)))


def deliver(slot, args=()):
    """Call a slot with as many arguments as it declares. Its exceptions are reported, never raised."""
    function = getattr(slot, "__func__", slot)
    if inspect.isfunction(function) and not function.__code__.co_flags & inspect.CO_VARARGS:
        args = args[: function.__code__.co_argcount - inspect.ismethod(slot)]
    try:
        slot(*wrap(args))
    except Exception:  # noqa: BLE001
        sys.excepthook(*sys.exc_info())


def connections(raw):
    return vars(raw).setdefault("_connections", {})


def emit(raw, signature, *args):
    if not raw.signalsBlocked():
        for slot in list(connections(raw).get(signature, ())):
            deliver(slot, args)


def real(raw, kind):
    """Names that the real class behind a stand-in offers to Python; nothing for plain Qt objects."""
    return SLICER_CLASSES.get(type(raw).__name__, {}).get(kind, [])


def signatures(raw):
    if not isinstance(raw, QtCore.QObject):
        return []
    meta = raw.staticMetaObject  # metaObject() can die with another object of the same class
    methods = map(meta.method, range(meta.methodCount()))
    inherited = [m.methodSignature().toStdString() for m in methods if m.methodType() == m.MethodType.Signal]
    return real(raw, "signals") + inherited


def normalized(signature):
    return QtCore.QMetaObject.normalizedSignature(signature).toStdString()


def is_property(raw, name):
    if not isinstance(raw, QtCore.QObject) or name == "singleShot":  # QTimer's static method hides it
        return False
    return raw.staticMetaObject.indexOfProperty(name) >= 0


def qt_name(raw, name):
    return "objectName" if name == "name" and isinstance(raw, QtCore.QObject) else name


def check_qt5(cls, name):
    """Refuse members that PySide6 has but PythonQt on Qt 5.15 does not."""
    snake_case = "_" in name.rstrip("_") and name[0].islower()
    if snake_case or any(name in QT_CLASSES.get(base.__name__, ()) for base in cls.__mro__):
        raise AttributeError(f"{cls.__name__}.{name} is not available in PythonQt on Qt 5.15")


def qt_base(cls):
    """Looking names up on the nearest Qt class hides a stand-in's internals."""
    return next(base for base in cls.__mro__ if base.__module__.startswith("PySide6"))


class ProxyClass(type):
    def __getattr__(cls, name):
        """Enum values and static methods."""
        if name.startswith("_"):
            raise AttributeError(name)
        check_qt5(cls._type, name)
        value = getattr(qt_base(cls._type), name)
        if isinstance(value, type):
            raise AttributeError(f"write {cls.__name__}.Value, not {cls.__name__}.{name}.Value")
        return positional(value) if callable(value) else wrap(value)


class Proxy(metaclass=ProxyClass):
    def __init__(self, *args):
        self.__dict__["_raw"] = self._type(*unwrap(args))

    def __eq__(self, other):
        return self._raw == unwrap(other)

    def __hash__(self):
        return id(self._raw)

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        raw = self._raw
        if name in real(raw, "properties") + real(raw, "methods"):
            return self._slicer_member(name)
        name, base = qt_name(raw, name), qt_base(type(raw))
        check_qt5(base, name)
        if is_property(raw, name):
            return wrap(raw.property(name))
        if signature := next((s for s in signatures(raw) if s.startswith(name + "(")), None):
            return SimpleNamespace(
                connect=partial(self.connect, signature), disconnect=partial(self.disconnect, signature)
            )
        if not hasattr(base, name):
            raise AttributeError(f"{type(raw).__name__} has no attribute named '{name}'")
        value = getattr(raw if name[0].islower() else base, name)
        return positional(value) if callable(value) else wrap(value)

    def _slicer_member(self, name):
        raw = self._raw
        if hasattr(raw, name):
            return (positional if name in real(raw, "methods") else wrap)(getattr(raw, name))
        setting = name[3:4].lower() + name[4:]
        if name.startswith("set") and setting in real(raw, "properties"):
            return lambda value: setattr(self, setting, value)
        raise NotImplementedError(f"{type(raw).__name__}.{name} exists in Slicer but not in the test host")

    def __setattr__(self, name, value):
        raw = self._raw
        if name in real(raw, "properties"):
            setattr(raw, name, unwrap(value))
            if hasattr(raw, "refresh"):
                raw.refresh()
        elif is_property(raw, qt_name(raw, name)):
            check_qt5(type(raw), name)
            if not raw.setProperty(qt_name(raw, name), unwrap(value)):
                raise AttributeError(f"Property '{name}' is read-only or does not accept {value!r}")
        elif "_type" not in vars(type(self)):  # only Python subclasses may grow attributes
            self.__dict__[name] = value
        else:
            raise AttributeError(f"'{name}' does not exist on {type(raw).__name__} and cannot be created")

    def connect(self, signature, slot):
        raw, signature = self._raw, normalized(signature)
        if signature not in signatures(raw):  # Slicer only prints a warning and returns False
            raise ValueError(f"signal '{signature}' does not exist on {type(raw).__name__}")
        check_qt5(type(raw), signature.split("(")[0])
        if signature not in connections(raw) and signature not in real(raw, "signals"):
            QtCore.QObject.connect(raw, QtCore.SIGNAL(signature), lambda *args: emit(raw, signature, *args))
        connections(raw).setdefault(signature, []).append(slot)
        return True

    def disconnect(self, signature, slot=None):
        slots = connections(self._raw).get(normalized(signature), [])
        count = len(slots)
        slots[:] = [other for other in slots if slot is not None and other != slot]
        return len(slots) < count


@cache
def facade(cls):
    parents = [facade(base) for base in cls.__bases__ if base.__module__.startswith(("PySide6", "host"))]
    return ProxyClass(cls.__name__, tuple(parents[:1]) or (Proxy,), {"_type": cls})
