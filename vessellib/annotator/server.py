"""The annotator as a web page, which only this computer reaches, by a secret URL."""

import base64
import json
import secrets
import signal
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from vessellib.annotator.session import Session
from vessellib.errors import InputError, print_note

STATIC_DIRECTORY = Path(__file__).with_name("static")
STATIC_PATHS = {path.name: path for path in STATIC_DIRECTORY.iterdir()}
CONTENT_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
POLL_TIMEOUT_SECONDS = 20
SessionFactory = Callable[[Callable[[str, Any], None]], Session]


class Server(ThreadingHTTPServer):
    """Holds a session, and the latest values that it has published.

    ``create_session(publish)`` returns the session.
    """

    def __init__(self, create_session: SessionFactory, port: int) -> None:
        super().__init__(("127.0.0.1", port), RequestHandler)
        self.token = secrets.token_urlsafe(16)
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"
        self.prints_messages = False
        self._condition = threading.Condition()
        self._revision = 0
        self._revisions: dict[str, int] = {}
        self._values: dict[str, Any] = {"view": {}}
        self.session = create_session(self.publish)

    def publish(self, name: str, value: Any) -> None:
        """Store a value, and wake the requests that wait for updates."""
        if isinstance(value, bytes):
            value = base64.b64encode(value).decode()
        with self._condition:
            if self.prints_messages and name == "view":
                self._print_new_message(value["message"])
            self._revision += 1
            self._revisions[name] = self._revision
            self._values[name] = value
            self._condition.notify_all()

    def wait_for_updates(self, revision: int) -> dict[str, Any]:
        """Return the values published after `revision`, or none after a timeout."""
        with self._condition:
            self._condition.wait_for(
                lambda: self._revision > revision, POLL_TIMEOUT_SECONDS
            )
            values = {
                name: value
                for name, value in self._values.items()
                if self._revisions[name] > revision
            }
            return {"revision": self._revision, "values": values}

    def _print_new_message(self, message: str) -> None:
        if message and message != self._values["view"]["message"]:
            print_note(message)


class RequestHandler(BaseHTTPRequestHandler):
    """GET returns a static file or the updates, and POST carries out an action."""

    server: Server

    def do_GET(self) -> None:
        """Send a static file, or the updates after the revision in the path."""
        name = self._get_resource_name()
        if name in STATIC_PATHS:
            self._send_file(name)
        elif name.isdecimal():
            self._send_json(self.server.wait_for_updates(int(name)))
        else:
            self._send_file("expired.html", HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        """Carry out the action in the request's body, and send its result."""
        if self._get_resource_name() != "act":
            self._send_file("expired.html", HTTPStatus.NOT_FOUND)
            return
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._send_json(self.server.session.act(**request))

    def log_message(self, *arguments: Any) -> None:
        """Log nothing."""

    def _get_resource_name(self) -> str:
        """Return the path after the token, or "" unless the token is this server's."""
        token, separator, name = self.path[1:].partition("/")
        is_valid = secrets.compare_digest(token.encode(), self.server.token.encode())
        if not (is_valid and separator):
            return ""
        return name or "page.html"

    def _send_file(self, name: str, status: HTTPStatus = HTTPStatus.OK) -> None:
        path = STATIC_PATHS[name]
        self._send(path.read_bytes(), CONTENT_TYPES[path.suffix], status)

    def _send_json(self, value: Any) -> None:
        self._send(json.dumps(value).encode(), "application/json", HTTPStatus.OK)

    def _send(self, content: bytes, content_type: str, status: HTTPStatus) -> None:
        with suppress(ConnectionError):  # the page was closed
            self.send_response(status)
            self.send_header("Content-Type", f"{content_type}; charset=utf-8")
            self.send_header("Cache-Control", "no-store")
            self.end_headers()
            self.wfile.write(content)


def serve_annotator(
    create_session: SessionFactory, port: int, open_browser: bool, export_at_exit: bool
) -> None:
    """Serve the annotator until Ctrl+C, and then finish any requested save or export.

    An error that occurs only then is raised as an `InputError`.
    """
    with Server(create_session, port) as server, suppress(KeyboardInterrupt):
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(f"The annotator is at {server.url}")
        print("Every stroke is saved at once. Press Ctrl+C to stop.", flush=True)
        if open_browser:  # a browser's command may block until it is closed
            threading.Thread(
                target=webbrowser.open, args=[server.url], daemon=True
            ).start()
        server.serve_forever()

    session = server.session
    server.prints_messages = True
    print_note("Finishing any save or export. Press Ctrl+C again to abort.")
    session.act("dismiss")
    session.act("finish_trace")
    if export_at_exit and session.needs_export:
        session.act("export")
    session.close()
    if session.notices["warning"]:
        print_note(session.notices["warning"])
    if session.notices["error"]:
        raise InputError(session.notices["error"])
