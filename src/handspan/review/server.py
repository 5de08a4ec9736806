"""Serving an application on loopback, and opening it in the browser."""

import html
import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from handspan.model.errors import HandspanError
from handspan.review.guard import Guard

REVIEWING = "Review at {}\nAnswers are saved as you give them. Press Ctrl-C to stop."
DOOR_OPEN_S = 120  # for a slow browser to start


@contextmanager
def serving(app: ASGIApp, port: int = 0, browser: bool = True, greeting: str = REVIEWING) -> Iterator[str]:
    """Serve on another thread. Gives the address, whose token is new for each launch."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise HandspanError(f"Port {port} cannot be used ({error}). Leave out --port to take a free one.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{port}/?token={token}"
    options = {"log_level": "error", "lifespan": "off", "timeout_graceful_shutdown": 2, "proxy_headers": False}
    options |= {"ws_per_message_deflate": False, "ws_max_size": 1024}
    server = uvicorn.Server(uvicorn.Config(Guard(app, port, token), **options))  # type: ignore[arg-type]
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    with listener, ExitStack() as stack:
        try:
            print(greeting.format(address), file=sys.stderr)
            if browser:
                stack.enter_context(_opening(address))
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _opening(address: str) -> Iterator[None]:
    """By way of a private file, so that the token is not in the list of processes."""
    # Ubuntu's Snap browsers see neither the temporary folder nor hidden ones, but do see the rest of the home folder.
    parent = Path.home() if sys.platform == "linux" and os.access(Path.home(), os.W_OK) else None
    private = tempfile.TemporaryDirectory(prefix="handspan-opening-", dir=parent)
    door = Path(private.name) / "open.html"
    door.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(address)}">')
    threading.Thread(target=webbrowser.open, args=(door.as_uri(),), daemon=True).start()
    tidying = threading.Timer(DOOR_OPEN_S, private.cleanup)
    tidying.start()
    with private:
        try:
            yield
        finally:
            tidying.cancel()
