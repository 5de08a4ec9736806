"""Says when a hand goes above the shoulders. Run: python examples/consumer.py VIDEO"""

import sys

import av

import handspan

tracker, raised = handspan.Tracker(), set()
with av.open(sys.argv[1]) as video:
    for frame in video.decode(video=0):
        for person in tracker.update(frame.to_ndarray(format="rgb24"), frame.time):
            face = person.parts["face"]
            for hand in (person.parts["left_hand"], person.parts["right_hand"]):
                key = person.id, hand.part
                if not (hand.state == face.state == "visible" and hand.y < face.y + 2 * face.semi_major):
                    raised.discard(key)
                elif key not in raised:
                    raised.add(key)
                    print(f"{frame.time:.2f} s: person {person.id} raised the {hand.part}")
