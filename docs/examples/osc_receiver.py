"""Prints visible hands. Run: python examples/osc_receiver.py 9000, and then: handspan live --osc 127.0.0.1:9000"""

import sys

from pythonosc.dispatcher import Dispatcher
from pythonosc.osc_server import BlockingOSCUDPServer


def show(address, person, part, x, y, semi_major, semi_minor, angle_deg, state, confidence, time_s):
    if part.endswith("hand") and state == "visible":
        print(f"{time_s:.2f} s: person {person}, {part} at {x:.0f}, {y:.0f}", flush=True)


dispatcher = Dispatcher()
dispatcher.map("/handspan/part", show)
server = BlockingOSCUDPServer(("127.0.0.1", int(sys.argv[1])), dispatcher)
print(f"Listening on port {server.server_address[1]}", flush=True)
server.serve_forever()
