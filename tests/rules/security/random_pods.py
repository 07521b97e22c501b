"""Seeded random pods that are mostly valid, and that sit on both sides of every Pod Security check."""

from tests.rules.security.manifests import given

CAPABILITIES = ["NET_BIND_SERVICE", "CHOWN", "KILL", "SYS_CHROOT", "SETUID", "SETGID", "SETPCAP", "SETFCAP", "MKNOD"]
CAPABILITIES += ["AUDIT_WRITE", "DAC_OVERRIDE", "FOWNER", "FSETID", "NET_RAW", "NET_ADMIN", "SYS_ADMIN", "ALL"]
CAPABILITIES += ["CAP_NET_BIND_SERVICE", "CAP_SYS_ADMIN", "chown"]
SYSCTLS = ["kernel.shm_rmid_forced", "kernel.msgmax", "net.core.somaxconn", "net/ipv4/tcp_syncookies"]
SYSCTLS += [f"net.ipv4.ip_{name}" for name in ("local_port_range", "unprivileged_port_start", "local_reserved_ports")]
SYSCTLS += [f"net.ipv4.tcp_{name}" for name in ("syncookies", "fin_timeout", "rmem", "wmem", "notsent_lowat")]
SYSCTLS += [f"net.ipv4.tcp_keepalive_{name}" for name in ("time", "intvl", "probes")] + ["net.ipv4.ping_group_range"]
SELINUX = [
    {"type": f"{name}_t"} for name in ("container", "container_init", "container_kvm", "container_engine", "spc")
]
SELINUX += [{"user": "system_u"}, {"role": "system_r"}, {"level": "s0:c1,c2"}, {"type": ""}, {}]
PROFILES = [{"type": "RuntimeDefault"}, {"type": "Localhost", "localhostProfile": "web"}, {"type": "Unconfined"}]
VOLUMES = [
    {},
    {"emptyDir": {}},
    {"configMap": {"name": "a"}},
    {"secret": {"secretName": "a"}},
    {"persistentVolumeClaim": {"claimName": "a"}},
    {"projected": {"sources": []}},
    {"downwardAPI": {}},
    {"csi": {"driver": "a.example.com"}},
    {"hostPath": {"path": "/var/log"}},
    {"hostPath": None},
    {"nfs": {"server": "files.example.com", "path": "/a"}},
    {"gitRepo": {"repository": "a"}},
    {"awsElasticBlockStore": {"volumeID": "a"}},
    {"gcePersistentDisk": {"pdName": "a"}},
    {"azureFile": {"secretName": "a", "shareName": "a"}},
    {"flexVolume": {"driver": "a"}},
    {"cephfs": {"monitors": ["a"]}},
]


class _Pods:
    def __init__(self, rng):
        self.rng = rng
        self.noise = rng.choice([0.02, 0.05, 0.15, 0.3])
        self.windows = rng.random() < 0.1
        self.host_process = self.windows and rng.random() < 0.3
        self.host_network = self.host_process or self.maybe(True, False)
        self.user_namespace = not (self.windows or self.host_network) and rng.random() < 0.2
        self.ports = iter(range(8000, 9000))

    def maybe(self, *choices, usual=None):
        return self.rng.choice(choices) if self.rng.random() < self.noise else usual

    def some(self, choices):
        return self.maybe(self.rng.sample(choices, self.rng.randint(0, 2)))

    def pod(self):
        containers = [self.container(f"c{n}", serves=True) for n in range(self.rng.choice([1, 1, 2, 3]))]
        context = self.shared_context(usual=True)
        if not (self.windows or self.host_network) and (sysctls := self.some(SYSCTLS)):
            context["sysctls"] = [{"name": name, "value": "1"} for name in sysctls]
        if self.host_process:
            context["windowsOptions"] = {"hostProcess": True}
        shares_host = not (self.windows or self.user_namespace)
        spec = given(
            os={"name": "windows"} if self.windows else self.maybe({"name": "linux"}),
            nodeSelector=self.maybe({"kubernetes.io/os": "windows"}),
            hostNetwork=self.host_network,
            hostPID=self.maybe(shares_host, False),
            hostIPC=self.maybe(shares_host, False),
            hostUsers=False if self.user_namespace else None,
            securityContext=self.maybe(None, context, usual=context),
            initContainers=self.maybe([self.container("init", serves=False)]),
            containers=containers,
            volumes=[{"name": f"v{n}", **source} for n, source in enumerate(self.some(VOLUMES) or [])] or None,
        )
        profile = None if self.windows else self.maybe("runtime/default", "localhost/web", "unconfined")
        annotations = profile and {"container.apparmor.security.beta.kubernetes.io/c0": profile}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": given(name="web", annotations=annotations), "spec": spec}

    def shared_context(self, usual):
        """The fields that pods and containers both have."""
        context = given(runAsNonRoot=self.maybe(True, False, None, usual=usual or None))
        if self.windows:
            return context
        return context | given(
            runAsUser=self.maybe(0, 1000, 65532),
            seccompProfile=self.maybe(*PROFILES, None, usual=PROFILES[0] if usual else None),
            appArmorProfile=self.maybe(*PROFILES, None, None),
            seLinuxOptions=self.maybe(*SELINUX),
        )

    def container(self, name, serves):
        context = self.shared_context(usual=False)
        if not self.windows:
            added = self.some(CAPABILITIES)
            privileged = self.maybe(True, False)
            escalates = privileged or "CAP_SYS_ADMIN" in (added or [])
            dropped = self.maybe(None, [], ["all"], ["NET_RAW"], ["NET_RAW", "ALL"], usual=["ALL"])
            context |= given(
                privileged=privileged,
                allowPrivilegeEscalation=self.maybe(True, None, usual=None if escalates else False),
                capabilities=given(add=added, drop=dropped) or None,
                procMount=self.rng.choice(["Unmasked", "Default", None]) if self.user_namespace else None,
            )
        container = {"name": name, "image": "example.com/web:1"}
        container |= given(securityContext=self.maybe(None, {}, context, context, usual=context))
        number = next(self.ports)
        if self.rng.random() < 0.4:
            container["ports"] = [given(containerPort=number, hostPort=self.maybe(0, number))]
        if serves and self.rng.random() < 0.4:
            handler = {self.rng.choice(["httpGet", "tcpSocket"]): given(port=number, host=self.maybe("", "localhost"))}
            key = self.rng.choice(["livenessProbe", "readinessProbe", "startupProbe", "postStart", "preStop"])
            container |= {key: handler} if key.endswith("Probe") else {"lifecycle": {key: handler}}
        return container


def random_pod(rng):
    return _Pods(rng).pod()
