"""What configures the cluster itself: priorities, runtimes, aggregated APIs, leases and flow control."""

from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    between,
    checks,
    cidr,
    counted,
    dns_label,
    each,
    fields,
    label_key,
    labels,
    matching,
    needed,
    not_negative,
    one_of,
    positive,
    spelt,
    subdomain,
    syntax,
    unique,
    written,
)
from rules.lib.apiserver.builtin.validation.metadata import finalizer_name
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names

_FLOW = "flowcontrol/v1"
_VERBS = "* create delete deletecollection get list patch proxy update watch"
_percent = between(0, 100)

fields("NamespaceSpec", finalizers=each(all_of(label_key, finalizer_name)))
fields("NodeSpec", podCIDR=written(cidr))
fields("node/v1.RuntimeClass", handler=spelt(dns_label))
fields("node/v1.Scheduling", nodeSelector=labels)
fields("coordination/v1.LeaseSpec", leaseDurationSeconds=positive, leaseTransitions=not_negative)
fields(
    "certificates/v1.CertificateSigningRequestSpec",
    signerName=needed(matching(r"[-a-z0-9]+(\.[-a-z0-9]+)+/[-a-z0-9.]+", "…")),
    expirationSeconds=between(600, None, "may not specify a duration less than 600 seconds (10 minutes)"),
    request=needed(
        matching(r"(?s).*(LS0tLS1CRUdJTi|0tLS0tQkVHSU4|tLS0tLUJFR0lO).*", "PEM block type must be CERTIFICATE REQUEST")
    ),
)
checks("certificates/v1.CertificateSigningRequestSpec")(lambda spec: needed(unique())(spec["usages"]))
fields(
    "apiregistration/v1.APIServiceSpec",
    group=written(subdomain),
    version=spelt(syntax(names.identifier)),
    groupPriorityMinimum=counted(between(1, 20000, "must be positive and less than 20000")),
    versionPriority=counted(between(1, 1000, "must be positive and less than 1000")),
)
fields(
    "apiregistration/v1.ServiceReference",
    name=needed(),
    namespace=needed(),
    port=between(1, 65535, "port is not valid: …"),
)
fields(
    "events/v1.Event",
    type=needed(one_of("Normal Warning")),
    reportingController=needed(label_key),
    reportingInstance=needed(),
    action=needed(),
    reason=needed(),
)
fields(f"{_FLOW}.FlowSchemaSpec", matchingPrecedence=written(between(1, 10000, "must …")))
fields(f"{_FLOW}.FlowDistinguisherMethod", type=spelt(one_of("ByNamespace ByUser")))
fields(f"{_FLOW}.PriorityLevelConfigurationReference", name=needed(subdomain, "must reference a priority level"))
fields(f"{_FLOW}.ResourcePolicyRule {_FLOW}.NonResourcePolicyRule", verbs=needed(each(one_of(_VERBS))))
fields(f"{_FLOW}.ResourcePolicyRule", namespaces=each(lambda it: dns_label(it) if it.text != "*" else iter(())))
fields(f"{_FLOW}.NonResourcePolicyRule", nonResourceURLs=needed(each(matching(r"\*|/\S*", "must start with slash"))))
fields(
    f"{_FLOW}.ServiceAccountSubject",
    namespace=needed(dns_label),
    name=needed(lambda it: subdomain(it) if it.text != "*" else iter(())),
)
fields(
    f"{_FLOW}.LimitedPriorityLevelConfiguration",
    nominalConcurrencyShares=not_negative,
    lendablePercent=_percent,
    borrowingLimitPercent=not_negative,
)
fields(
    f"{_FLOW}.QueuingConfiguration",
    **dict.fromkeys(("queues", "handSize", "queueLengthLimit"), between(0, None, "must be positive")),
)


@checks("scheduling/v1.PriorityClass")
def _priority_class(node: Node) -> Complaints:
    name, value = node["metadata"]["name"], node["value"]
    if name.text in ("system-cluster-critical", "system-node-critical"):
        return
    if name.text.startswith("system-"):
        yield name.forbidden("priority class names with 'system-' prefix are reserved for system use only.…")
    elif value.number > 1_000_000_000:
        yield value.forbidden("maximum allowed value of a user defined priority is 1000000000").given(name)


@checks("apiregistration/v1.APIService")
def _api_service(node: Node) -> Complaints:
    name, spec = node["metadata"]["name"], node["spec"]
    wanted = f"{spec['version'].text}.{spec['group'].text}"
    if name and name.text != wanted:
        yield name.invalid(f'must be `spec.version+"."+spec.group`: "{wanted}"').given(spec["version"], spec["group"])
    skips = spec["insecureSkipTLSVerify"]
    if skips and spec["caBundle"]:
        yield skips.invalid("may not be true if caBundle is present").given(spec["caBundle"])
    for each_ in filter(None, (skips, spec["caBundle"])) if not spec["service"].is_set else ():
        yield each_.invalid("local APIs may not have …", ...).given(spec["service"])


def _union(node: Node, tag: str, members: dict[str, str]) -> Complaints:
    """A field names which other one is given."""
    kind = node[tag]
    if kind.text not in members:
        yield kind.unsupported(members)
        return
    if members[kind.text] and not node[members[kind.text]].is_set:
        yield node[members[kind.text]].required("…").given(kind)
    for other in node.set_among(*members.values()):
        if other.key != members[kind.text]:
            yield other.forbidden("…").given(kind)


checks(f"{_FLOW}.Subject")(
    lambda it: _union(it, "kind", {"Group": "group", "ServiceAccount": "serviceAccount", "User": "user"})
)
checks(f"{_FLOW}.LimitResponse")(lambda it: _union(it, "type", {"Queue": "queuing", "Reject": ""}))
checks(f"{_FLOW}.PriorityLevelConfigurationSpec")(lambda it: _union(it, "type", {"Exempt": "", "Limited": "limited"}))


@checks(f"{_FLOW}.PolicyRulesWithSubjects")
def _flow_rule(rule: Node) -> Complaints:
    if not rule["resourceRules"] and not rule["nonResourceRules"]:
        yield rule.required("at least one of resourceRules and nonResourceRules has to be non-empty")
    for entry in rule["resourceRules"]:
        if not entry["namespaces"] and not entry["clusterScope"]:
            yield (
                entry["namespaces"]
                .required("resource rules that are not cluster scoped must supply at least one namespace")
                .given(entry["clusterScope"])
            )


@checks(f"{_FLOW}.QueuingConfiguration")
def _queuing(queuing: Node) -> Complaints:
    hand, queues = queuing["handSize"], queuing["queues"]
    if (size := hand.number or 8) > (count := queues.number or 64):
        yield hand.invalid(f"should not be greater than queues ({count})", size).given(queues)


@checks("NodeSpec node/v1.Scheduling")
def _repeated_taints(node: Node) -> Complaints:
    seen = set()
    for item in (*node["taints"], *node["tolerations"]):
        keys = ("key", "effect") if item.parent.key == "taints" else ("key", "effect", "operator", "value")
        marks = tuple(item[key].text for key in keys)
        if marks in seen:
            yield item.duplicate()._replace(path=f"…{item.parent.key}[{item.key}]")
        seen.add(marks)
