# SPDX-License-Identifier: Apache-2.0
"""What every algorithm has: settings by name, a device, and pickling."""

import copy
import gzip
import keyword
import numbers
import os
import re
import threading
import weakref
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar, overload

import numpy as np

from . import _core, _devices, _files
from ._devices import CPU, DeviceChoice
from ._files import PathLike

T = TypeVar("T")


def python_name(name: str) -> str:
    """patchSize -> patch_size, and lambda -> lambda_"""
    snake = re.sub("[A-Z]", r"_\g<0>", name).lower()
    return snake + "_" if keyword.iskeyword(snake) else snake


class Setting(Generic[T]):
    """A setting as an attribute."""

    def __init__(self, doc: str) -> None:
        self.__doc__ = doc

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, algorithm: None, owner: type) -> "Setting[T]": ...

    @overload
    def __get__(self, algorithm: "Algorithm", owner: type) -> T: ...

    def __get__(self, algorithm: "Algorithm | None", owner: type) -> Any:
        return self if algorithm is None else algorithm.settings[self._name]

    def __set__(self, algorithm: "Algorithm", value: T) -> None:
        algorithm.set(**{self._name: value})


class Algorithm:
    """The base of xflow's classes.

    Settings are keywords of the constructor and of `set`, and attributes. An object keeps its working memory
    from call to call, and threads that share one take turns. A pickle or a copy has its settings and its
    `device`, but not its place in a video.
    """

    __slots__ = ("_preset", "_native", "_names", "_device", "_backend", "_last_number", "_lock",
                 "__weakref__")

    def __init__(self, preset: str, device: DeviceChoice, settings: Mapping[str, Any]) -> None:
        self._start(preset, device, settings)
        self._call(self._native.check)

    def _start(self, preset: str, device: DeviceChoice, settings: Mapping[str, Any]) -> None:
        self._preset = preset
        self._native = self._create(preset)
        # `device` stands for the backend.
        self._names = {python_name(row[0]): row[0] for row in self._native.settings() if row[0] != "backend"}
        self._device = _devices.checked(device)
        self._backend = _core.BACKEND_AUTO
        self._last_number = CPU
        self._lock = threading.RLock()
        with _registry_lock:
            _registry.add(self)
        self.set(**settings)

    @classmethod
    def _create(cls, preset: str) -> Any:
        raise TypeError(f"{cls.__name__} is only a base class")

    @property
    def settings(self) -> dict[str, Any]:
        """A copy of all the settings, by name."""
        with self._lock:
            return {python_name(name): bool(value) if is_switch else int(value) if is_whole else value
                    for name, value, is_whole, is_switch in self._native.settings() if name != "backend"}

    def set(self, **settings: Any) -> None:
        """Changes all of these settings, or raises and changes none."""
        values = {}
        for name, value in settings.items():
            if name not in self._names:
                hint = f" ({python_name(name)}?)" if python_name(name) in self._names else ""
                raise TypeError(f"{type(self).__name__} has no setting {name!r}{hint}; its settings are "
                                + ", ".join(self._names))
            if not isinstance(value, (numbers.Real, np.bool_)):
                raise TypeError(f"{name} is {value!r}; it must be a number")
            values[self._names[name]] = float(value)
        if values:
            self._call(self._native.set, values)

    @property
    def device(self) -> DeviceChoice:
        """Where calls run.

        "auto" is a GPU if there is one, and otherwise the CPU, which also takes over, with a warning, if the
        GPU fails. "gpu" raises a DeviceError instead. "opencl" also accepts a device that is no GPU, and a
        number picks one of `devices()`.
        """
        return self._device

    @device.setter
    def device(self, device: DeviceChoice) -> None:
        self._device = _devices.checked(device)

    @property
    def last_device(self) -> Literal["cpu"] | int | None:
        """Where the last successful call ran: "cpu", a number of `devices()`, or None before the first."""
        with self._lock:
            backend = self._native.last_backend()
            if backend == _core.BACKEND_AUTO:
                return None
            return "cpu" if backend == _core.BACKEND_CPU else self._last_number

    def save(self, path: PathLike) -> None:
        """Writes the settings to a .yml, .xml or .json file, which C++ can read too."""
        extension = Path(os.fsdecode(path)).suffix.lower()
        if extension not in (".yml", ".yaml", ".xml", ".json"):
            raise ValueError(f"cannot write {os.fsdecode(path)!r}: it must end in .yml, .yaml, .xml or .json")
        # A copy has not been tied to a backend.
        _files.on_file(copy.copy(self)._native.save, path, extension)

    def load(self, path: PathLike) -> None:
        """Takes the settings that a file names, from `save` or from C++. The device stays as it is."""
        name = os.fsdecode(path)
        data = Path(name).read_bytes()
        try:
            text = (gzip.decompress(data) if name.lower().endswith(".gz") else data).decode("utf-8-sig")
            with self._lock:
                self._native.read("\n".join(text.strip().splitlines()) + "\n")
                self._backend = -1
        except (ValueError, RuntimeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"cannot read {name!r}: {error}") from None

    def __getstate__(self) -> dict[str, Any]:
        return {"preset": self._preset, "device": self._device, "settings": self.settings,
                "attributes": getattr(self, "__dict__", {})}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start(state["preset"], state["device"], state["settings"])
        for name, value in state["attributes"].items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        usual = {python_name(row[0]): row[1] for row in self._create(self._preset).settings()}
        changed = [f"{name}={value}" for name, value in self.settings.items() if value != usual[name]]
        arguments = [*self._describe_preset(), f"device={self._device!r}", *changed]
        return f"{type(self).__name__}({', '.join(arguments)})"

    def _describe_preset(self) -> list[str]:
        return [repr(self._preset)] if self._preset else []

    def _call(self, function: Callable[..., T], *arguments: object) -> T:
        """Calls `_core` in this object's turn. Its errors get Python's names for the settings."""
        try:
            with self._lock:
                return function(*arguments)
        except ValueError as error:
            names = {cpp: python for python, cpp in self._names.items()}
            raise ValueError(re.sub(r"\w+", lambda word: names.get(word[0], word[0]), str(error))) from None

    def _run_on(self, number: int, function: Callable[..., T], *arguments: object) -> T:
        backend = _core.BACKEND_CPU if number == CPU else _core.BACKEND_OPENCL
        if number != CPU:
            _core.use_device(number)
        with self._lock:
            # Setting it anew would make a video's next pair start cold.
            if backend != self._backend:
                self._native.set({"backend": backend})
                self._backend = backend
            result = self._call(function, *arguments)
            self._last_number = number
            return result

    def _run(self, function: Callable[..., T], *arguments: object) -> T:
        """`_call` on this object's device."""
        try:
            return self._run_on(_devices.resolve(self._device), function, *arguments)
        except _core.DeviceError as error:
            if self._device != "auto":
                raise
            _devices.warn_of_fallback(error)
        return self._run_on(CPU, function, *arguments)

    def _run_from_guess(self, function: Callable[..., T], *arguments: object) -> T:
        """`_run` with the setting `use_initial_flow` on."""
        with self._lock:
            before = self.settings["use_initial_flow"]
            self.set(use_initial_flow=True)
            try:
                return self._run(function, *arguments)
            finally:
                self.set(use_initial_flow=before)


class ImageAlgorithm(Algorithm):
    """An algorithm that reads images."""

    __slots__ = ()

    input_black = Setting[float]("With input_white, the range of frames that are deeper than 8 bits.")
    input_white = Setting[float]("While this and input_black are both 0, the range is measured on each pair.")


# A call that was under way in another thread would leave its object locked for ever in a forked child. So
# fork() waits for such calls.
_registry: "weakref.WeakSet[Algorithm]" = weakref.WeakSet()
_registry_lock = threading.RLock()
_held: list[Any] = []


def _before_fork() -> None:
    _registry_lock.acquire()
    _held.append(_registry_lock)
    for lock in [algorithm._lock for algorithm in _registry]:
        lock.acquire()
        _held.append(lock)


def _after_fork() -> None:
    locks = _held[::-1]
    _held.clear()
    for lock in locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
