package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Input;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Where credentials go, and whether the Secrets and ConfigMaps that profiles name can be read. */
final class CredentialChecks {
    private record Fault(String what, String fix) {}

    private final CheckContext context;
    private final Findings findings;
    private final Set<String> secretNames;
    private final Map<Callers, List<String>> namespaces = new HashMap<>();

    CredentialChecks(CheckContext context, Findings findings) {
        this.context = context;
        this.findings = findings;
        secretNames = context.inventory
                .all(Secret.class)
                .map(secret -> secret.id().name())
                .collect(Collectors.toSet());
    }

    void run() {
        for (List<RuleTarget> targets : context.rules) {
            TokenTransformation token = targets.get(0).actions().token();
            if (token != null && !token.answersLocally()) {
                wildcards(targets);
                if (!(token.type() instanceof TokenTransformation.OAuth2)) { // which refuses plain HTTP itself
                    plainHttp(targets);
                }
                secret(targets.get(0), token);
            }
        }
        context.policies(SecurityProfile.class).forEach(this::inputs);
    }

    private void wildcards(List<RuleTarget> targets) {
        RuleTarget rule = targets.get(0);
        List<String> wildcards = rule.rule().match().stream()
                .flatMap(match -> match.domains().stream())
                .map(Domain::text)
                .filter(domain -> domain.startsWith("*"))
                .distinct()
                .toList();
        if (!wildcards.isEmpty()) {
            rule.report(
                    findings,
                    Code.CREDENTIAL_WILDCARD,
                    "sends a credential to the wildcard domain " + Findings.listed(wildcards),
                    "The sandbox can have the credential sent to anyone who controls a matching host.",
                    "List the exact hosts in domains.");
        }
    }

    private void plainHttp(List<RuleTarget> targets) {
        List<DestinationSet> hosts = targets.stream()
                .filter(this::takesPlainHttp)
                .map(RuleTarget::destinations)
                .distinct()
                .toList();
        if (!hosts.isEmpty()) {
            targets.get(0)
                    .report(
                            findings,
                            Code.CREDENTIAL_PLAIN_HTTP,
                            "sends a credential over plain HTTP to " + Findings.listed(hosts),
                            "If the sandbox asks for an http:// URL, the credential travels unencrypted to an unverified server.",
                            "Add schemes: [https] to each entry of match.");
        }
    }

    private boolean takesPlainHttp(RuleTarget target) {
        Match own = target.match();
        Match plain = new Match(
                own.domains(),
                own.paths(),
                own.methods(),
                own.ports(),
                List.of("http"),
                own.headers(),
                own.queryParams());
        return Matches.schemes(own).contains("http")
                && !context.isCovered(target, plain, other -> other.blocks() && other.position() <= target.position());
    }

    private void secret(RuleTarget rule, TokenTransformation token) {
        if (token.source() instanceof TokenTransformation.FromSecret from) {
            fault(rule.profile(), from.secret(), token.secretKeys())
                    .ifPresent(fault -> rule.report(
                            findings,
                            Code.MISSING_SECRET,
                            "needs " + fault.what(),
                            token.blocksOnFailure()
                                    ? "Each request that needs the credential gets 403."
                                    : "Requests are forwarded without the credential.",
                            fault.fix()));
        }
    }

    private void inputs(SecurityProfile profile) {
        for (Input input : profile.inputs()) {
            if (input.configMap() != null) {
                fault(profile, input.configMap(), List.of())
                        .ifPresent(fault -> findings.add(
                                Code.MISSING_CONFIG_MAP,
                                profile,
                                profile.location(),
                                "input " + input.name() + " needs " + fault.what(),
                                "Every expression of this profile that reads inputs fails, and its credential or audit event with it.",
                                fault.fix()));
            }
        }
    }

    /** {@code keys} are the entries that a Secret must have. */
    private Optional<Fault> fault(SecurityProfile profile, Reference reference, List<String> keys) {
        if (!reference.namespace().isEmpty()) {
            return fault(profile, new ObjectId(reference.kind(), reference.namespace(), reference.name()), keys);
        }
        List<String> callers = namespaces.computeIfAbsent(
                Callers.of(profile),
                key -> context.pods.among(key).map(Pod::namespace).distinct().toList());
        if (callers.isEmpty() && !secretNames.contains(reference.name())) {
            return Optional.of(new Fault(
                    reference.kind() + " " + reference.name() + " in its caller's namespace, and no namespace has one",
                    "Create it in each caller's namespace, or give the reference a namespace."));
        }
        return callers.stream()
                .flatMap(namespace ->
                        fault(profile, new ObjectId(reference.kind(), namespace, reference.name()), keys).stream())
                .findFirst();
    }

    private Optional<Fault> fault(SecurityProfile profile, ObjectId id, List<String> keys) {
        if (!context.options.readsSecretsIn(id.namespace())) {
            return Optional.of(new Fault(
                    id + ", in a namespace that the gateway does not read",
                    "Move it, or run the gateway and this check with --secret-namespace " + id.namespace() + " too."));
        }
        if (!context.options.mayRead(profile.id(), id.namespace())) {
            return Optional.of(new Fault(
                    id + ", in a namespace that the profile cannot read",
                    "Move it to the profile's namespace, or run the gateway and this check with --shared-namespace "
                            + id.namespace() + "."));
        }
        Manifest object = context.inventory.get(id);
        if (object == null) {
            return Optional.of(
                    new Fault(id + ", which does not exist", "Create it, or correct the name and namespace."));
        }
        String missing = object instanceof Secret secret ? String.join(", ", secret.missing(keys)) : "";
        return missing.isEmpty()
                ? Optional.empty()
                : Optional.of(new Fault(
                        id + ", which has no " + missing,
                        "Put the credential in the Secret's " + (keys.size() == 1 ? "entry " : "entries ")
                                + String.join(", ", keys) + "."));
    }
}
