"""A real server that is busy, slow or asks for a sign-in."""

import threading
import time
import uuid
from collections import Counter
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import NO_FIGURES, cli, client_for, logged, mlflow_server
from mlflow.entities import ViewType


@contextmanager
def in_front_of(server, trouble):
    """A proxy. `trouble(call, count, forward)` gives the status and body of the count-th request of a kind."""
    counts = Counter()

    class Proxy(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward():
                with closing(HTTPConnection(server.removeprefix("http://"))) as connection:
                    connection.request(self.command, self.path, body, dict(self.headers))
                    reply = connection.getresponse()
                    return reply.status, reply.read()

            call = "upload" if self.command == "PUT" else self.path.partition("?")[0].partition("/mlflow/")[2]
            counts[call] += 1
            status, content = trouble(call, counts[call], forward)
            with suppress(OSError):  # the client has given up
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_PATCH = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def busy(call, count, forward):
    return {1: (429, b""), 2: (503, b"")}.get(count) or forward()


def slow_at_first(call, count, forward):
    time.sleep(6 if (call, count) == ("experiments/search", 1) else 0)
    return forward()


def losing_answers(call, count, forward):
    answer = forward()
    return (504, b"") if count in (1, 4) else answer


def late(call, count, forward):
    """The run is made only after a gateway has given up on it."""
    if (call, count) == ("runs/create", 2):
        threading.Timer(2, forward).start()
        return 504, b""
    return forward()


@pytest.mark.parametrize("trouble", [busy, slow_at_first, losing_answers, late])
def test_it_is_asked_again_and_no_run_is_made_twice(server, trouble):
    name = uuid.uuid4().hex
    with in_front_of(server, trouble) as uri:
        grid = ("alpha=1,2,3,4", "plots.max=1", "report.enabled=false")
        assert "4 runs in" in cli(*grid, f"mlflow.uri={uri}", f"mlflow.experiment={name}").stdout
    client = client_for(server)
    [parent], children = logged(client, name)
    assert len(client.search_runs([parent.info.experiment_id], run_view_type=ViewType.ALL)) == 5
    assert [(child.info.status, child.data.metrics["alpha"]) for child in children] == [
        ("FINISHED", alpha) for alpha in (1, 2, 3, 4)
    ]
    drawn = children[int(parent.data.tags["drawn_runs"])]
    assert len(client.get_metric_history(drawn.info.run_id, "mistakes")) == drawn.data.metrics["epochs"]
    assert client.list_artifacts(drawn.info.run_id)


def test_a_server_with_sign_in(tmp_path_factory):
    password = "a long p@ssw0rd"
    secrets = {"MLFLOW_AUTH_ADMIN_PASSWORD": password, "MLFLOW_FLASK_SERVER_SECRET_KEY": uuid.uuid4().hex}
    with mlflow_server(tmp_path_factory.mktemp("signed"), "--app-name", "basic-auth", **secrets) as uri:
        failure = cli("alpha=1,2", *NO_FIGURES, f"mlflow.uri={uri}", status=1).stderr
        assert "refused the sign-in. Set MLFLOW_TRACKING_USERNAME" in failure
        printed = cli("resume", env={"MLFLOW_TRACKING_USERNAME": "admin", "MLFLOW_TRACKING_PASSWORD": password}).stdout
        signed = uri.replace("://", "://admin:a%20long%20p%40ssw0rd@")
        printed += cli(*NO_FIGURES, env={"MLFLOW_TRACKING_URI": signed}).stdout
        assert [len(runs) for runs in logged(client_for(signed))] == [2, 3]
    assert printed.count(f"Its runs:   {uri}/#/") == 2
    assert not any(b"ssw0rd" in file.read_bytes() for file in Path().rglob("*") if file.is_file())
