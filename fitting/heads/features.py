"""The detector's features for random views of every clip, reduced to their principal components."""

import os
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from fitting.heads.images import Labelled, all_clips, images_of
from fitting.heads.views import SIDE, back_of_head, close_hand, random_view, wanted_maps, with_gaze_markers
from handspan.networks import detr_graph
from handspan.networks.runtime import ov

COMPONENTS = {"fine": 64, "middle": 320, "context": 48}
PLACES = detr_graph.positions(SIDE, SIDE)


def extract(weights: dict[str, np.ndarray], tracks_of: Callable[[Path], pd.DataFrame], work: Path) -> None:
    """Leaves a file for each clip in `work`, and in `basis.npz` the activations' ranges and the components."""
    usual, special = {}, {}
    for clip, count in all_clips().items():
        images, random = images_of(clip, tracks_of), np.random.default_rng(zlib.crc32(clip.stem.encode()))
        usual[clip.stem] = [random_view(images[place % len(images)], random) for place in range(count)]
        special[f"{clip.stem}.special"] = _special_views(images, count, random)
        special[f"{clip.stem}.marked"] = _marked_views(images, count, random)
    _find_basis(weights, [view.rgb for views in usual.values() for view in views][::40], work / "basis.npz")
    _save_examples(weights, usual | special, work)


def _special_views(images: list[Labelled], count: int, random: np.random.Generator) -> list[Labelled]:
    with_hands = [each for each in images if each.every_hand and each.hands[:, 3].any()]
    own = [each for each in images if (each.hands[:, 4] == 1).any()]
    with_heads = [each for each in images if each.heads[:, 3].any()]
    kinds = (
        (close_hand, with_hands, count // 7),
        (close_hand, own, 12 * min(len(own), 8)),
        (back_of_head, with_heads, count // 7),
    )
    return [
        make(among[random.integers(len(among))], random) for make, among, many in kinds if among for _ in range(many)
    ]


def _marked_views(images: list[Labelled], count: int, random: np.random.Generator) -> list[Labelled]:
    among = [each for each in images if each.every_hand and each.hands[:, 3].any()]
    return [with_gaze_markers(among[random.integers(len(among))], random) for _ in range(min(count // 3, 30)) if among]


def _find_basis(weights: dict[str, np.ndarray], sample: list[np.ndarray], path: Path) -> None:
    ranges = _ranges(weights, sample[::3])
    graph = detr_graph.build(weights, ranges)
    stages = zip(*map(_compiled(graph.features, graph), sample), strict=True)
    basis = {name: _components(maps, count) for maps, (name, count) in zip(stages, COMPONENTS.items(), strict=True)}
    np.savez(path, **basis, **{f"range.{name}": value for name, value in ranges.items()})


def _save_examples(weights: dict[str, np.ndarray], views: dict[str, list[Labelled]], work: Path) -> None:
    basis = dict(np.load(work / "basis.npz"))
    graph = detr_graph.build(weights, {name.removeprefix("range."): value for name, value in basis.items()})
    run = _compiled([*graph.features, graph.scores, graph.boxes], graph)

    def example(view: Labelled) -> list[np.ndarray]:
        *features, scores, boxes = run(view.rgb)
        centres, sizes = np.split(SIDE * boxes[scores > 0.5], 2, axis=1)
        reduced = [
            np.tensordot(basis[name][:, :-1], maps, 1) + basis[name][:, -1:, None]
            for name, maps in zip(COMPONENTS, features, strict=True)
        ]
        return [*reduced, *wanted_maps(view, np.hstack([centres - sizes / 2, centres + sizes / 2]))]

    (work / "views").mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for name in filter(views.get, views):
            columns = zip(*pool.map(example, views[name]), strict=True)
            np.savez(work / "views" / f"{name}.npz", *(np.array(column, np.float16) for column in columns))


def _compiled(outputs: list, graph: detr_graph.Graph) -> Callable[[np.ndarray], list[np.ndarray]]:
    model = ov.Model([node.output(0) for node in outputs], graph.inputs)
    compiled = ov.Core().compile_model(
        model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": "f32"}
    )
    request = cache(lambda thread: compiled.create_infer_request())
    return lambda rgb: [each[0] for each in request(threading.get_ident()).infer([rgb[None], PLACES]).to_tuple()]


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
