"""A real kube-apiserver on loopback, and a small client for it."""

import http.client
import json
import re
import secrets
import select
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.programs import require

PATIENCE = 180  # Seconds. Only a loaded machine needs more than a few.


class Response(NamedTuple):
    status: int
    body: Any
    warnings: list[str]

    @property
    def ok(self):
        return self.status < 300

    @property
    def message(self):
        return "" if self.ok else self.body["message"]

    @property
    def causes(self):
        """Each reason for a refusal, as kubectl prints it."""
        causes = [] if self.ok else self.body.get("details", {}).get("causes", [])
        return [f"{cause.get('field', '')}: {cause['message']}" for cause in causes]


def unique_group():
    return f"g{secrets.token_hex(6)}.example.com"


def wait_for(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.05)
    return result


class ApiServer:
    """May be used from several threads."""

    def __init__(self, port, token, certificate):
        self.port, self.token, self.certificate = port, token, certificate
        self._connections = {}
        self._kinds = {}

    def request(self, method, path, body=None, *, content_type="application/json", headers=None, **query):
        """A body that is not bytes is sent as JSON."""
        thread = threading.get_ident()
        if thread not in self._connections:
            context = ssl.create_default_context(cafile=self.certificate)
            self._connections[thread] = http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=PATIENCE, context=context
            )
        connection = self._connections.pop(thread)  # One that fails is not used again.
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            if connection.sock and _was_closed(connection.sock):
                connection.close()
            connection.request(
                method,
                f"{path}?{urlencode(query)}",
                body if body is None or isinstance(body, bytes) else json.dumps(body).encode(),
                {"Authorization": f"Bearer {self.token}", "Content-Type": content_type, **(headers or {})},
            )
            response = connection.getresponse()
            text = response.read().decode()
            on_failure.pop_all()
        self._connections[thread] = connection
        is_json = response.getheader("Content-Type", "").startswith("application/json")
        warnings = [re.sub(r"\\(.)", r"\1", w[len('299 - "') : -1]) for w in response.headers.get_all("Warning", [])]
        return Response(response.status, json.loads(text) if is_json else {"message": text}, warnings)

    def create(self, resource, *, dry_run=False, strict=False, namespace=None):
        return self.request("POST", self._collection(resource, namespace), resource, **_options(dry_run, strict))

    def apply(self, resource, *, dry_run=False):
        """On the server, as Helm 4 and Flux do."""
        options = {"content_type": "application/apply-patch+yaml", "fieldManager": "tests", "force": "true"}
        return self.request("PATCH", self._path(resource), resource, **options, **_options(dry_run, strict=True))

    def create_from_text(self, api_version, kind, text):
        """A strict dry run in the default namespace, in which the server reads the YAML itself."""
        path = self._collection({"apiVersion": api_version, "kind": kind})
        return self.request("POST", path, text.encode(), content_type="application/yaml", **_options(True, True))

    def serves(self, api_version, kind):
        return self._discover(api_version, kind) is not None

    def get(self, resource):
        return self.request("GET", self._path(resource))

    def delete(self, resource):
        return self.request("DELETE", self._path(resource))

    def replace(self, resource, *, dry_run=False, strict=False, subresource=""):
        path = f"{self._path(resource)}/{subresource}".rstrip("/")

        def attempt():
            version = self.get(resource).body["metadata"]["resourceVersion"]
            current = {**resource, "metadata": {**resource["metadata"], "resourceVersion": version}}
            response = self.request("PUT", path, current, **_options(dry_run, strict))
            return response.status != 409 and response

        return wait_for(attempt, f"a write to {path} without a conflict")

    def install(self, *crds):
        """Creates CRDs and waits until they are served. Conversion webhooks are left out: none is running."""
        for crd in crds:
            spec = {key: value for key, value in crd["spec"].items() if key != "conversion"}
            response = self.create({**crd, "spec": spec})
            assert response.ok, response.message
        for crd in crds:
            spec = crd["spec"]
            for version in spec["versions"]:
                if version["served"]:
                    self._wait_until_served(f"{spec['group']}/{version['name']}", spec["names"]["kind"])

    def namespace(self, labels=None):
        """A new one, with the service account that pods need and no controller is there to make."""
        name = f"n{secrets.token_hex(6)}"
        for kind, metadata in (
            ("Namespace", {"name": name, "labels": labels or {}}),
            ("ServiceAccount", {"name": "default", "namespace": name}),
        ):
            response = self.create({"apiVersion": "v1", "kind": kind, "metadata": metadata})
            assert response.ok, response.message
        return name

    def kubectl(self, *arguments, stdin=None):
        home = self.certificate.parent
        access = [f"--server=https://127.0.0.1:{self.port}", f"--token={self.token}"]
        command = [require("kubectl"), *access, f"--certificate-authority={self.certificate}", *arguments]
        return subprocess.run(command, input=stdin, env={"HOME": str(home)}, capture_output=True, text=True)

    def helm(self, program, *arguments):
        home = self.certificate.parent
        access = [f"--kube-apiserver=https://127.0.0.1:{self.port}", f"--kube-token={self.token}"]
        command = [require(program), *access, f"--kube-ca-file={self.certificate}", *map(str, arguments)]
        return subprocess.run(command, env={"HOME": str(home)}, capture_output=True, text=True)

    def is_ready(self):
        with suppress(OSError):
            return self.request("GET", "/readyz").ok and self.request("GET", "/api/v1/namespaces/default").ok
        return False

    def close(self):
        for connection in self._connections.values():
            connection.close()

    def _wait_until_served(self, api_version, kind):
        def is_served():
            self._kinds.pop((api_version, kind), None)
            found = self._discover(api_version, kind)
            return found and self.request("GET", f"{_root(api_version)}/{found['name']}").ok

        wait_for(is_served, f"{kind} to be served in {api_version}")

    def _discover(self, api_version, kind):
        if (api_version, kind) not in self._kinds:
            for entry in self.request("GET", _root(api_version)).body.get("resources", []):
                if "/" not in entry["name"]:
                    self._kinds[api_version, entry["kind"]] = entry
        return self._kinds.get((api_version, kind))

    def _collection(self, resource, namespace=None):
        # An unknown kind gets a path too, so that the server is the one to answer 404.
        found = self._discover(resource["apiVersion"], resource["kind"]) or {"name": f"{resource['kind'].lower()}s"}
        if not found.get("namespaced"):
            return f"{_root(resource['apiVersion'])}/{found['name']}"
        namespace = namespace or resource.get("metadata", {}).get("namespace") or "default"
        return f"{_root(resource['apiVersion'])}/namespaces/{namespace}/{found['name']}"

    def _path(self, resource):
        return f"{self._collection(resource)}/{resource['metadata']['name']}"


def _was_closed(connection):
    """An idle connection has something to read only when the server has hung up."""
    return bool(select.select([connection], [], [], 0)[0])


def _root(api_version):
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"


def _options(dry_run, strict):
    return {"fieldValidation": "Strict" if strict else "Warn", **({"dryRun": "All"} if dry_run else {})}


def _free_ports(count):
    with ExitStack() as sockets:
        return [sockets.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def _process(folder, name, *flags):
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([require(name), *flags], cwd=folder, stdout=log, stderr=log, env={})
    try:
        yield process
    finally:
        process.kill()  # Its data is thrown away, and a graceful stop takes up to a minute.
        process.wait()


@contextmanager
def running_apiserver(*flags):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="apiserver-")))
        token = secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        )
        (folder / "accounts.key").write_bytes(key)
        port, etcd_port, peer_port = _free_ports(3)
        etcd, peer = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{peer_port}"
        commands = {
            "etcd": [
                "--data-dir=etcd",
                "--unsafe-no-fsync",
                f"--listen-client-urls={etcd}",
                f"--advertise-client-urls={etcd}",
                f"--listen-peer-urls={peer}",
                f"--initial-advertise-peer-urls={peer}",
                f"--initial-cluster=default={peer}",
            ],
            "kube-apiserver": [
                f"--etcd-servers={etcd}",
                f"--secure-port={port}",
                "--cert-dir=certs",
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.0.0.0/16",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--enable-priority-and-fairness=false",
                "--service-account-issuer=https://127.0.0.1",
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key",
                *flags,
            ],
        }
        processes = {name: stack.enter_context(_process(folder, name, *commands[name])) for name in commands}
        server = ApiServer(port, token, folder / "certs/apiserver.crt")
        stack.callback(server.close)

        def is_ready():
            for name, process in processes.items():
                assert process.poll() is None, f"{name} ended:\n{(folder / f'{name}.log').read_text()[-2000:]}"
            return server.is_ready()

        wait_for(is_ready, "kube-apiserver to be ready")
        yield server
