"""Run by the peer's Python: Holistic's mean milliseconds a frame, without decoding or start-up."""

import sys
import time

import av
import mediapipe as mp

seconds = []
with av.open(sys.argv[1]) as container, mp.solutions.holistic.Holistic() as holistic:
    for frame in container.decode(video=0):
        rgb = frame.to_ndarray(format="rgb24")
        started = time.perf_counter()
        holistic.process(rgb)
        seconds.append(time.perf_counter() - started)
print(1000 * sum(seconds[1:]) / len(seconds[1:]))
