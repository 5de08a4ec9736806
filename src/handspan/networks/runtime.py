"""Running the networks on OpenVINO, one thread a call, so that results do not depend on the number of cores."""

import hashlib
import io
import os
import sys
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from handspan.model.geometry import Array
from handspan.networks.weights import CHECKSUMS, cache_folder

# OpenVINO's model converter reports usage when imported. Barring it for this import leaves inference intact.
if "openvino" not in sys.modules:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino as ov


class Spec(NamedTuple):
    name: str
    pixels: int
    outputs: tuple[int, ...]  # the others are cut off, and cost nothing
    signed: bool = False  # input in -1..1 instead of 0..1


class Runtime:
    """Loads each network when first needed. Any thread may call it."""

    def __init__(self, folder: Path, precision: str) -> None:
        self._folder = folder
        self._core = ov.Core()
        has_bf16 = "BF16" in self._core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
        self.precision = "bf16" if precision != "f32" and has_bf16 else "f32"
        self._compiled: dict[Spec, Any] = {}
        self._locks = {name: threading.Lock() for name in CHECKSUMS}
        self._of_thread = threading.local()

    def run(self, spec: Spec, rgb: Array) -> list[Array]:
        """The network's outputs, valid until this thread calls it again."""
        requests = vars(self._of_thread).setdefault("requests", {})
        if spec not in requests:
            request = self.load(spec).create_infer_request()
            outputs = [request.get_output_tensor(place).data[0] for place in range(len(spec.outputs))]
            requests[spec] = (request, request.get_input_tensor().data[0], outputs)
        request, pixels, outputs = requests[spec]
        pixels[:] = rgb
        # The base class's call skips the wrapper's copying of inputs and outputs.
        request.infer(share_outputs=True)
        return outputs

    def load(self, spec: Spec) -> Any:
        with self._locks[spec.name]:
            if spec not in self._compiled:
                self._compiled[spec] = self._load_compiled(spec)
        return self._compiled[spec]

    def _load_compiled(self, spec: Spec) -> Any:
        """Compiling takes several times as long as loading, so its result is cached where that is possible."""
        config = {"INFERENCE_NUM_THREADS": 1, "INFERENCE_PRECISION_HINT": self.precision, "ENABLE_CPU_PINNING": False}
        processor = self._core.get_property("CPU", "FULL_DEVICE_NAME")
        key = repr((spec, CHECKSUMS[spec.name], config, ov.get_version(), processor))
        cached = cache_folder() / "compiled" / hashlib.sha256(key.encode()).hexdigest()[:32]
        with suppress(OSError, RuntimeError):
            return self._core.import_model(io.BytesIO(cached.read_bytes()), "CPU", config)
        blob = self._core.compile_model(self._prepare(spec), "CPU", config).export_model()
        with suppress(OSError):
            cached.parent.mkdir(parents=True, exist_ok=True)
            partial = cached.with_suffix(f".{os.getpid()}")
            partial.write_bytes(blob.getvalue())
            partial.replace(cached)
        # The first run takes the same road as later ones, so that all give the same numbers.
        return self._core.import_model(blob, "CPU", config)

    def _prepare(self, spec: Spec) -> Any:
        whole = self._core.read_model(self._folder / f"{spec.name}.tflite")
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
