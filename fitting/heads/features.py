"""The detector's features for random views of every clip, reduced to their principal components."""

import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from fitting.heads.pictures import all_clips, pictures_of
from fitting.heads.views import SIDE, random_view, wanted_maps
from handspan.networks import detr_graph
from handspan.networks.runtime import ov

COMPONENTS = {"fine": 64, "middle": 320, "context": 48}
PLACES = detr_graph.positions(SIDE, SIDE)


def extract(weights: dict[str, np.ndarray], tracks_of: Callable[[Path], pd.DataFrame], work: Path) -> None:
    """Leaves a file for each clip in `work`, and in `basis.npz` the activations' ranges and the components."""
    (work / "views").mkdir(exist_ok=True)
    pictures, views = {}, {}
    for clip, count in all_clips().items():
        random = np.random.default_rng(zlib.crc32(clip.stem.encode()))
        pictures = pictures_of(clip, tracks_of)
        views[clip.stem] = [random_view(pictures[place % len(pictures)], random) for place in range(count)]
    sample = [view.rgb for of_clip in views.values() for view in of_clip][::40]
    ranges = _ranges(weights, sample[::3])
    graph = detr_graph.build(weights, ranges)
    run = _compiled([*graph.features, graph.scores, graph.boxes], graph)
    with ThreadPoolExecutor() as pool:
        stages = list(zip(*pool.map(run, sample), strict=True))
        basis = [_components(maps, count) for maps, count in zip(stages, COMPONENTS.values(), strict=False)]

        def example(view):
            *features, scores, boxes = run(view.rgb)
            centres, sizes = np.split(SIDE * boxes[scores > 0.5], 2, axis=1)
            reduced = [
                np.tensordot(axes[:, :-1], maps, 1) + axes[:, -1:, None]
                for axes, maps in zip(basis, features, strict=True)
            ]
            return [*reduced, *wanted_maps(view, np.hstack([centres - sizes / 2, centres + sizes / 2]))]

        for name, of_clip in views.items():
            columns = zip(*pool.map(example, of_clip), strict=True)
            np.savez(work / "views" / f"{name}.npz", *(np.array(column, np.float16) for column in columns))
    ranges = {f"range.{name}": value for name, value in ranges.items()}
    np.savez(work / "basis.npz", **dict(zip(COMPONENTS, basis, strict=True)), **ranges)


def _compiled(outputs: list, graph: detr_graph.Graph) -> Callable[[np.ndarray], list[np.ndarray]]:
    model = ov.Model([node.output(0) for node in outputs], graph.inputs)
    compiled = ov.Core().compile_model(
        model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": "f32"}
    )
    return lambda rgb: [each[0] for each in compiled.create_infer_request().infer([rgb[None], PLACES]).to_tuple()]


def _ranges(weights: dict[str, np.ndarray], sample: list[np.ndarray]) -> dict[str, np.ndarray]:
    graph = detr_graph.build(weights, None)
    run = _compiled(list(graph.activations.values()), graph)
    highest = [[np.partition(maps.ravel(), -5)[-5] for maps in run(rgb)] for rgb in sample]
    return dict(zip(graph.activations, np.quantile(highest, 0.6, axis=0).astype(np.float32), strict=True))


def _components(maps: tuple[np.ndarray, ...], count: int) -> np.ndarray:
    """An affine map, its last column the offset. Half whitened, which fits quickly without raising the noise."""
    cells = np.concatenate([each.reshape(len(each), -1) for each in maps], axis=1)
    variances, axes = np.linalg.eigh(np.cov(cells, dtype=np.float32))
    variances, axes = variances[::-1][:count], axes.T[::-1][:count]
    axes = axes / (variances**0.25 * np.sqrt(np.sqrt(variances).mean()))[:, None]
    return np.column_stack([axes, -axes @ cells.mean(axis=1)]).astype(np.float32)
