"""The live page and its WebSocket."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from handspan.live.outputs import Result
from handspan.model.settings import Settings
from handspan.review.app import PAGE, asset_routes
from handspan.review.media import jpeg
from handspan.review.server import serving
from handspan.tracking.observe.published.painting import Painter

SHOWN_SIDE = 960
POLL_S = 0.003


@contextmanager
def showing(
    settings: Settings, figures: Callable[[], dict[str, float]], port: int, browser: bool
) -> Iterator[Callable[[Result], None]]:
    """Gives the place to put each result. Every client gets the newest when it is ready for one."""
    latest: list[Result | None] = [None]
    ended = threading.Event()

    async def feed(socket: WebSocket) -> None:
        with_images, sent = "pictures" in socket.query_params, None
        paint = Painter(settings, "support") if with_images and settings.method == "psm" else None
        await socket.accept()
        with suppress(WebSocketDisconnect, RuntimeError):
            while True:
                while (result := latest[0]) is None or result is sent:
                    if ended.is_set():
                        return await socket.close()
                    await asyncio.sleep(POLL_S)
                sent, images = result, await run_in_threadpool(_images, result, paint) if with_images else {}
                avatar = result.pose and result.pose.joints()
                await socket.send_json(result.record() | figures() | {"avatar": avatar, "pictures": list(images)})
                for data in images.values():
                    await socket.send_bytes(data)
                if with_images:  # a browser would queue them without end
                    await socket.receive_text()

    routes = [WebSocketRoute("/ws", feed), *asset_routes(Path(__file__).with_name("page"), PAGE)]
    with serving(Starlette(routes=routes), port, browser, "Live at {}\nPress Ctrl-C to stop."):
        try:
            yield lambda result: latest.__setitem__(0, result)
        finally:
            ended.set()


def _images(result: Result, paint: Painter | None) -> dict[str, bytes]:
    images = {"camera": result.image.rgb()} | ({"support": paint(result.image, result.rows)} if paint else {})
    return {name: jpeg(rgb, SHOWN_SIDE) for name, rgb in images.items()}
