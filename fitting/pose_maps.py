"""Fits the wrist and elbow maps from Buffy Stickmen: `python -m fitting.pose_maps`."""

import json

import cv2
import numpy as np
import pandas as pd

from benchmarks.material import DATA
from handspan.model.pose_maps import CELLS, FILE, JOINTS, SMOOTHING, cell_of


def main() -> None:
    table = pd.read_csv(DATA / "buffy-joints.csv")

    def points(side: str, joint: str) -> np.ndarray:
        return table[[f"{side}_{joint}_x", f"{side}_{joint}_y"]].to_numpy()

    shoulder_width = np.hypot(*(points("imgleft", "shoulder") - points("imgright", "shoulder")).T)[:, None]
    maps = {}
    # The data's sides are the image's, and its people mostly face the camera.
    for side, column in (("left", "imgright"), ("right", "imgleft")):
        for joint in JOINTS:
            x, y = cell_of((points(column, joint) - points(column, "shoulder")) / shoulder_width)
            counts = np.zeros((CELLS, CELLS))
            np.add.at(counts, (y, x), 1)
            counts[[0, -1]] = counts[:, [0, -1]] = 0  # what fell off the map
            smooth = cv2.GaussianBlur(counts, (0, 0), SMOOTHING)
            maps[f"{side}_{joint}"] = np.round(255 * smooth / smooth.max()).astype(int).tolist()
    rows = (
        f'"{name}": [\n' + ",\n".join(json.dumps(row, separators=(",", ":")) for row in grid) + "\n]"
        for name, grid in maps.items()
    )
    FILE.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
