"""Webhook configurations and admission policies. Their CEL expressions are not compiled."""

import re

from rules.lib.apiserver.builtin.validation.checks import (
    all_of,
    between,
    checks,
    each,
    fields,
    label_key,
    matching,
    needed,
    one_of,
    path_segment,
    subdomain,
    syntax,
    unique,
)
from rules.lib.apiserver.builtin.validation.node import Complaints, Node
from rules.lib.openapi import names

_V1 = "admissionregistration/v1"
_WEBHOOKS = f"{_V1}.MutatingWebhook {_V1}.ValidatingWebhook"
_RULES = f"{_V1}.RuleWithOperations {_V1}.NamedRuleWithOperations"


def _full_name(text: str) -> list[str]:
    is_short = text.count(".") < 2
    return names.subdomain(text) or ["should be a domain with at least three segments separated by dots"] * is_short


def _review_versions(versions: Node) -> Complaints:
    yield from each(syntax(names.identifier))(versions)
    yield from (complaint._replace(error='Invalid value: "…": duplicate version') for complaint in unique()(versions))
    if not {"v1", "v1beta1"} & set(versions.value):
        yield versions.invalid("must include at least one of v1, v1beta1")


def _url_path(text: str) -> list[str]:
    if text in ("", "/"):
        return []
    if not text.startswith("/"):
        return ["must start with a '/'"]
    segments = enumerate(text[1:].removesuffix("/").split("/"))
    return [
        f"segment[{at}]: {it}" if part else f"segment[{at}] may not be empty"
        for at, part in segments
        for it in names.subdomain(part)
    ]


def _url(url: Node) -> Complaints:
    yield from matching(
        "(?is)https://[^/?#].*", "'https' is the only allowed URL scheme; desired format: https://host[/path]"
    )(url)
    if re.search(r"[?#].", url.text):
        yield url.invalid("… are not permitted in the URL", ...)


fields(f"{_V1}.MutatingWebhookConfiguration {_V1}.ValidatingWebhookConfiguration", webhooks=unique("name"))
fields(
    _WEBHOOKS,
    name=needed(syntax(_full_name)),
    sideEffects=needed(one_of("None NoneOnDryRun"), "must specify one of None, NoneOnDryRun"),
    timeoutSeconds=between(1, 30, "the timeout value must be between 1 and 30 seconds"),
    admissionReviewVersions=needed(_review_versions, "must specify one of v1, v1beta1"),
    matchConditions=unique("name"),
)
fields(f"{_V1}.MutatingWebhook", reinvocationPolicy=one_of("IfNeeded Never"))
fields(f"{_V1}.WebhookClientConfig", url=_url)
fields(
    f"{_V1}.ServiceReference",
    port=between(1, 65535, "port is not valid: must be between 1 and 65535, inclusive"),
    path=syntax(_url_path),
)
fields(
    _RULES,
    apiGroups=needed(),
    apiVersions=needed(each(needed())),
    resources=needed(each(needed())),
    scope=one_of("* Cluster Namespaced"),
)
fields(f"{_V1}.NamedRuleWithOperations", resourceNames=all_of(unique(), each(syntax(path_segment))))
fields(f"{_V1}.MatchCondition", name=needed(label_key))
fields(f"{_V1}.AuditAnnotation", key=needed(label_key))
fields(f"{_V1}.Variable", name=needed(matching(r"[_a-zA-Z][_a-zA-Z0-9]*", "name is not a valid CEL identifier")))
fields(f"{_V1}.Validation", reason=one_of("Forbidden Invalid RequestEntityTooLarge Unauthorized"))
fields(f"{_V1}.ParamKind", apiVersion=needed(), kind=needed(syntax(names.kind)))
fields(f"{_V1}.ParamRef", name=syntax(path_segment), parameterNotFoundAction=needed(one_of("Deny Allow")))
fields(
    f"{_V1}.ValidatingAdmissionPolicySpec",
    matchConstraints=needed(lambda it: needed()(it["resourceRules"])),
    matchConditions=unique("name"),
    auditAnnotations=unique("key"),
)
fields(f"{_V1}.ValidatingAdmissionPolicyBindingSpec", policyName=needed(subdomain))


@checks(_RULES)
def _rule(rule: Node) -> Complaints:
    if not rule["operations"]:
        yield rule["operations"].required()
    for key, noun in ("operations", "operations"), ("apiGroups", "API groups"), ("apiVersions", "API versions"):
        if len(rule[key]) > 1 and "*" in rule[key].value:
            yield rule[key].invalid(f"if '*' is present, must not specify other {noun}")
    resources = rule["resources"].value or []
    if "*/*" in resources and len(resources) > 1:
        yield rule["resources"].invalid("if '*/*' is present, must not specify other resources")
    # The server looks only at the last that has no subresource.
    elif "*" in resources and [it for it in resources if "/" not in it][-1] != "*":
        yield rule["resources"].invalid("if '*' is present, must not specify other resources without subresources")


@checks(f"{_V1}.WebhookClientConfig")
def _client(client: Node) -> Complaints:
    if len(client.set_among("url", "service")) != 1:
        yield client.required("exactly one of url or service is required")


@checks(f"{_V1}.ValidatingAdmissionPolicySpec")
def _policy(spec: Node) -> Complaints:
    if not spec["validations"] and not spec["auditAnnotations"]:
        yield (
            spec["validations"]
            .required("validations or auditAnnotations must contain at least one item")
            .given(spec["auditAnnotations"])
        )


@checks(f"{_V1}.ValidatingAdmissionPolicyBindingSpec")
def _binding(spec: Node) -> Complaints:
    actions = spec["validationActions"]
    yield from needed(unique(), "at least one validation action is required")(actions)
    if {"Deny", "Warn"} <= set(actions.value or ()):
        yield actions.invalid("must not contain both Deny and Warn…")


@checks(f"{_V1}.ParamRef")
def _parameter(reference: Node) -> Complaints:
    if reference["name"] and reference["selector"].is_set:
        yield reference["name"].forbidden("name and selector are mutually exclusive").given(reference["selector"])
    elif not reference["name"] and not reference["selector"].is_set:
        yield reference.required("one of name or selector must be specified")
