"""A Hugging Face hub on loopback, with a second server in the place of its CDN.

    with MockHub(folder) as hub:
        hub.publish("datasets/acme/web", {"data/train-00000-of-00001.parquet": content})
        hub.disturb("/cdn/", refuse(503), times=2)
        run(program, "--data", "acme/web", ..., env=hub.environment())
        hub.count("/tree/")

A repository is named as in the hub's URLs: OWNER/NAME, or datasets/OWNER/NAME.
"""

import contextlib
import functools
import hashlib
import json
import os
import re
import socketserver
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

LARGE_SUFFIXES = (".safetensors", ".bin", ".pt", ".parquet", ".zst", ".gz")
API = re.compile(r"/api/(models|datasets)/(.+?)(?:/(revision|tree|paths-info)/([^/]+)/?(.*))?")
RESOLVE = re.compile(r"/(.+?)/resolve/([^/]+)/(.+)")


def git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


@dataclass
class Stored:
    content: bytes
    is_large: bool

    @functools.cached_property
    def etag(self):
        return hashlib.sha256(self.content).hexdigest() if self.is_large else git_hash(self.content)

    def describe(self, path):
        entry = {"type": "file", "path": path, "size": len(self.content), "oid": self.etag}
        if self.is_large:
            entry["oid"] = git_hash(self.etag.encode())
            entry["lfs"] = {"oid": self.etag, "size": len(self.content), "pointerSize": 134}
        return entry


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)
    branches: dict = field(default_factory=dict)
    token: str | None = None
    is_gated: bool = False


@dataclass
class Request:
    method: str
    path: str  # with its query
    headers: dict  # in lower case
    is_to_cdn: bool


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    # After so many bytes of the body it waits for `gate` and goes on, or with no gate hangs up.
    stop: int | None = None
    gate: threading.Event | None = None


def failure(status, code, **headers):
    return Reply(status, {"X-Error-Code": code, **headers})


# A fault takes a request and the function that would answer it.


def refuse(status, headers=None):
    return lambda request, answer: Reply(status, dict(headers or {}))


def cut(after, gate=None):
    """Send so many bytes of the body. Then hang up, or wait for the event `gate`."""

    def fault(request, answer):
        reply = answer(request)
        reply.stop, reply.gate = after, gate
        return reply

    return fault


def ignore_range(request, answer):
    headers = {name: value for name, value in request.headers.items() if name != "range"}
    return answer(Request(request.method, request.path, headers, request.is_to_cdn))


def substitute(body):
    return lambda request, answer: Reply(200, {}, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # A client may hang up at any time.
            super().handle()

    def serve(self):
        hub = self.server.hub
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.rfile.read(int(headers.get("content-length", 0)))
        reply = hub.receive(Request(self.command, self.path, headers, self.server is hub.cdn))
        self.send_response(reply.status)
        for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "HEAD":
            return
        self.wfile.write(reply.body[: reply.stop])
        if reply.stop is not None and reply.gate:
            reply.gate.wait()
            self.wfile.write(reply.body[reply.stop :])
        elif reply.stop is not None:
            self.close_connection = True

    do_GET = do_HEAD = do_POST = serve

    def log_message(self, *args):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def server_bind(self):
        socketserver.TCPServer.server_bind(self)  # HTTPServer's own asks a name server.
        self.server_port = self.server_address[1]


class MockHub:
    def __init__(self, folder, tls=None):
        """The clients' HF_HOME is under `folder`. `tls` is a server's ssl.SSLContext."""
        self.home = Path(folder) / "hf-home"
        self.cache = self.home / "hub"
        self.page_size = 1000
        self.aliases = {}  # An old name redirects to its new one.
        self.requests = []
        self.repositories, self.blobs, self.faults = {}, {}, []
        self.signature = 0
        self.lock = threading.Lock()
        hosts = "127.0.0.1", "127.0.0.2"
        self.hub, self.cdn = (Server((host, 0), Handler) for host in hosts)
        for server in self.hub, self.cdn:
            server.hub = self
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        scheme = "https" if tls else "http"
        self.endpoint = f"{scheme}://{hosts[0]}:{self.hub.server_port}"
        self.cdn_endpoint = f"{scheme}://{hosts[1]}:{self.cdn.server_port}"

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for server in self.hub, self.cdn:
            server.shutdown()
            server.server_close()

    def environment(self, **variables):
        """This process's, but for all that tells a client where a hub or its cache is."""
        dropped = re.compile("HF_|HUGGING|TRANSFORMERS_|EVE_HUB_|.*_proxy$", re.IGNORECASE)
        kept = {name: value for name, value in os.environ.items() if not dropped.match(name)}
        ours = {"HF_ENDPOINT": self.endpoint, "HF_HOME": self.home, "HF_HUB_DISABLE_XET": 1}
        ours |= {"HF_HUB_ETAG_TIMEOUT": 600, "HF_HUB_DOWNLOAD_TIMEOUT": 600}
        return kept | {name: str(value) for name, value in (ours | variables).items()}

    def publish(self, name, files, branch="main", token=None, is_gated=False):
        """Move `branch` to a new commit, and return it. `files` is a folder, or maps paths to
        bytes, text or files. With a `token` the repository is private, or gated."""
        if isinstance(files, Path):
            paths = (path for path in files.rglob("*") if path.is_file())
            files = {path.relative_to(files).as_posix(): path for path in paths}
        stored = {}
        for path, content in sorted(files.items()):
            content = content.read_bytes() if isinstance(content, Path) else content
            content = content.encode() if isinstance(content, str) else content
            stored[path] = Stored(content, path.endswith(LARGE_SUFFIXES))
            self.blobs[stored[path].etag] = stored[path]
        repository = self.repositories.setdefault(name, Repository())
        repository.token, repository.is_gated = token, is_gated
        commit = git_hash(f"{name} {len(repository.commits)}".encode())
        repository.commits[commit], repository.branches[branch] = stored, commit
        return commit

    def disturb(self, pattern, fault, times=1, after=0):
        """Let `after` requests whose path has the regular expression pass, and then give `times`
        of them, or with None all, to `fault`. Large files come from /cdn/."""
        self.faults.append({"pattern": pattern, "fault": fault, "times": times, "after": after})

    def expire_links(self):
        self.signature += 1

    def find(self, pattern):
        return [request for request in self.requests if re.search(pattern, request.path)]

    def count(self, pattern=""):
        return len(self.find(pattern))

    def receive(self, request):
        with self.lock:
            self.requests.append(request)
            fault = self.take_fault(request)
        return fault(request, self.answer) if fault else self.answer(request)

    def take_fault(self, request):
        for rule in self.faults:
            if rule["times"] == 0 or not re.search(rule["pattern"], request.path):
                continue
            if rule["after"] > 0:
                rule["after"] -= 1
                continue
            if rule["times"] is not None:
                rule["times"] -= 1
            return rule["fault"]
        return None

    def answer(self, request):
        url = urlsplit(request.path)
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        if request.is_to_cdn:
            if query.get("signature") != str(self.signature):
                return Reply(403, body=b"<Error>Request has expired</Error>")
            return self.send_file(request, self.blobs[url.path.removeprefix("/cdn/")], {})
        if match := API.fullmatch(url.path):
            kind, name, topic, revision, path = match.groups()
            name = f"datasets/{name}" if kind == "datasets" else name
        elif match := RESOLVE.fullmatch(url.path):
            topic, (name, revision, path) = "resolve", match.groups()
        else:
            return Reply(404)
        if name in self.aliases:
            old, new = (text.removeprefix("datasets/") for text in (name, self.aliases[name]))
            return Reply(307, {"Location": request.path.replace(f"/{old}/", f"/{new}/", 1)})

        repository = self.repositories.get(name)
        if repository is None:
            return failure(401, "RepoNotFound")
        if (
            repository.token
            and request.headers.get("authorization") != f"Bearer {repository.token}"
        ):
            if not repository.is_gated:
                return failure(401, "RepoNotFound")
            if topic == "resolve":
                return failure(401, "GatedRepo")
        revision, path = unquote(revision or "main"), unquote(path or "")
        commit = repository.branches.get(revision, revision)
        if commit not in repository.commits:
            return failure(404, "RevisionNotFound")
        files = repository.commits[commit]
        if topic == "resolve":
            return self.resolve(request, commit, files.get(path), path)
        if topic == "tree":
            return self.list_tree(url.path, query, files, path)
        if topic == "paths-info":
            return Reply(200, body=b"[]")
        siblings = [{"rfilename": path} for path in files]
        about = {"id": name.removeprefix("datasets/"), "sha": commit, "siblings": siblings}
        return Reply(200, body=json.dumps(about).encode())

    def resolve(self, request, commit, file, path):
        headers = {"X-Repo-Commit": commit}
        if file is None:
            return failure(404, "EntryNotFound", **headers)
        if not file.is_large:
            return self.send_file(request, file, headers)
        link = f"{self.cdn_endpoint}/cdn/{file.etag}?signature={self.signature}&name={quote(path)}"
        headers |= {"X-Linked-Etag": f'"{file.etag}"', "X-Linked-Size": len(file.content)}
        return Reply(302, headers | {"Location": link})

    def send_file(self, request, file, headers):
        headers = headers | {"ETag": f'"{file.etag}"', "Accept-Ranges": "bytes"}
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
        if not asked:
            return Reply(200, headers, memoryview(file.content))
        size = len(file.content)
        first, last = int(asked[1]), min(int(asked[2] or size), size - 1)
        if first > last:
            return Reply(416)
        headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        return Reply(206, headers, memoryview(file.content)[first : last + 1])

    def list_tree(self, url, query, files, folder):
        prefix = f"{folder}/" if folder else ""
        paths = [path for path in files if path.startswith(prefix)]
        if folder and not paths:
            return failure(404, "EntryNotFound")
        parents = {path.rpartition("/")[0] for path in paths}
        folders = {str(up) for parent in parents for up in (Path(parent), *Path(parent).parents)}
        names = sorted(name for name in folders - {"", "."} if name.startswith(prefix))
        names += reversed(paths)  # The hub promises no order.
        recursive = query.get("recursive", "false").lower()
        if recursive != "true":
            names = [name for name in names if "/" not in name.removeprefix(prefix)]
        start = int(query.get("cursor", 0))
        end = start + self.page_size
        page = [
            files[name].describe(name)
            if name in files
            else {"type": "directory", "path": name, "size": 0, "oid": git_hash(b"")}
            for name in names[start:end]
        ]
        link = f'<{self.endpoint}{url}?recursive={recursive}&cursor={end}>; rel="next"'
        return Reply(200, {"Link": link} if end < len(names) else {}, json.dumps(page).encode())
