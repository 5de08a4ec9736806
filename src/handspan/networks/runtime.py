"""Running the networks on OpenVINO, one thread a call, so that results do not depend on the number of cores."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from handspan.model.geometry import Array
from handspan.networks.downloads import cache_folder

# OpenVINO's model converter reports usage when imported. Barring it for this import leaves inference intact.
if "openvino" not in sys.modules:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino

ov = openvino  # for other modules, which must not import it for themselves
Builder = Callable[[Path], Any]  # of a model, from the folder of the networks' files


@dataclass(frozen=True, eq=False)
class Spec:
    """A TensorFlow Lite model that takes a square RGB image. Its `repr` is part of its key in the cache."""

    name: str
    sha256: str = field(repr=False)
    pixels: int  # the input's side
    outputs: tuple[int, ...]  # the others are cut off, and cost nothing
    signed: bool = False  # input in -1..1 instead of 0..1

    @property
    def file(self) -> str:
        return f"{self.name}.tflite"


class Runtime:
    """Loads each network when first needed. Any thread may call it."""

    def __init__(self, folder: Path, precision: str) -> None:
        self._folder = folder
        self._core = ov.Core()
        has_bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision = "bf16" if precision != "f32" and has_bf16 else "f32"
        self._compiled: dict[Hashable, tuple[Any, Any]] = {}  # each with the memory that it runs from
        self._locks: dict[Hashable, threading.Lock] = {}
        self._of_thread = threading.local()

    def run(self, spec: Spec, rgb: Array) -> list[Array]:
        """The network's outputs, valid until this thread calls it again."""
        ready = self._requests()
        if spec not in ready:
            request = self.load(spec).create_infer_request()
            outputs = [request.get_output_tensor(place).data[0] for place in range(len(spec.outputs))]
            ready[spec] = (request, request.get_input_tensor().data[0], outputs)
        request, pixels, outputs = ready[spec]
        pixels[:] = rgb
        # The base class's call skips the wrapper's copying of inputs and outputs.
        request.infer(share_outputs=True)
        return outputs

    def load(self, spec: Spec) -> Any:
        return self.compiled((spec, spec.sha256), partial(self._prepare, spec))

    def load_all(self, specs: Iterable[Spec], warm_up: bool) -> None:
        """With `warm_up`, each is also run once on this thread, since the first call is slow."""
        for spec in specs:
            if warm_up:
                self.run(spec, np.zeros(3, np.uint8))
            else:
                self.load(spec)

    def request(self, identity: Hashable, build: Builder) -> Any:
        """This thread's own inference request for a model."""
        ready = self._requests()
        if identity not in ready:
            ready[identity] = self.compiled(identity, build).create_infer_request()
        return ready[identity]

    def own_request(self, identity: Hashable, build: Builder) -> Any:
        """The same, on a copy of the model. Calls to one copy take turns, so threads that share the work need this."""
        ready = self._requests()
        if identity not in ready:
            with self._locks.setdefault(identity, threading.Lock()):
                model, memory = self._load_compiled(identity, build)
            ready[identity] = model.create_infer_request(), memory
        return ready[identity][0]

    def compiled(self, identity: Hashable, build: Builder) -> Any:
        """`identity` must change whenever the model does, since it names the model in the cache."""
        with self._locks.setdefault(identity, threading.Lock()):
            if identity not in self._compiled:
                self._compiled[identity] = self._load_compiled(identity, build)
        return self._compiled[identity][0]

    def _requests(self) -> dict[Hashable, Any]:
        return vars(self._of_thread).setdefault("requests", {})

    def _load_compiled(self, identity: Hashable, build: Builder) -> tuple[Any, Any]:
        """Compiling takes several times as long as loading, so its result is cached where that is possible."""
        config = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": self.precision, "ENABLE_CPU_PINNING": False}
        processor = self._core.get_property("CPU", "FULL_DEVICE_NAME")
        key = repr((identity, config, ov.get_version(), processor))
        cached = cache_folder() / "compiled" / hashlib.sha256(key.encode()).hexdigest()[:32]

        def imported(blob: Array) -> tuple[Any, Any]:
            memory = ov.Tensor(blob, shared_memory=True)
            return self._core.import_model(memory, "CPU", config), memory

        with suppress(OSError, RuntimeError, ValueError):
            return imported(np.memmap(cached, np.uint8, "c"))
        blob = self._core.compile_model(build(self._folder), "CPU", config).export_model().getbuffer()
        with suppress(OSError):
            cached.parent.mkdir(parents=True, exist_ok=True)
            unfinished = cached.with_suffix(f".{os.getpid()}")
            unfinished.write_bytes(blob)
            unfinished.replace(cached)
        # The first run also imports the compiled model, so that it gives the same numbers as later ones.
        return imported(np.frombuffer(blob, np.uint8))

    def _prepare(self, spec: Spec, folder: Path) -> Any:
        whole = self._core.read_model(folder / spec.file)
        model = ov.Model([whole.get_results()[place] for place in spec.outputs], whole.get_parameters())
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8)
        scaling = steps.input().preprocess().convert_element_type(ov.Type.f32)
        if spec.signed:
            scaling.mean(127.5).scale(127.5)
        else:
            scaling.scale(255.0)
        return steps.build()


@cache
def shared_runtime(folder: Path, precision: str) -> Runtime:
    """One for the process, so that many short videos load the networks once."""
    return Runtime(folder, precision)
