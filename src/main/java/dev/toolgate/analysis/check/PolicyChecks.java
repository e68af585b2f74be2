package dev.toolgate.analysis.check;

import com.google.common.collect.Sets;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.syntax.Location;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What any kind of policy can get wrong: its annotations, and whom it selects. */
record PolicyChecks(CheckContext context, Findings findings) {
    private static final Set<String> SILENCEABLE = Stream.of(Code.values())
            .filter(Code::canBeSilenced)
            .map(Code::toString)
            .collect(Collectors.toUnmodifiableSet());

    void run() {
        for (Policy policy : context.policies) {
            // A Sandbox has no selector to get wrong, and no Pod while it is paused.
            if (policy.id().kind() == Kind.SANDBOX) {
                continue;
            }
            annotations(policy);
            if (!context.pods.isEmpty()
                    && !context.pods.anyAmong(Callers.of(policy).ignoringMarks())) {
                findings.add(
                        Code.NO_POD_SELECTED,
                        policy,
                        policy.location(),
                        "the selector matches no known Pod "
                                + Callers.of(policy).where(),
                        "The policy governs nobody, so the Pods it was written for run without it.",
                        "Compare spec.selector and metadata.namespace with the calling Pod's labels and namespace.");
            }
            if (policy.selector().requirements().isEmpty()) {
                grants(policy);
            }
        }
    }

    private void annotations(Policy policy) {
        if (policy.annotations().observing()) {
            findings.add(
                    Code.OBSERVE_MODE,
                    policy,
                    policy.location(),
                    "the policy is in observe mode",
                    "What it would deny is logged and reaches the server. It grants and changes nothing.",
                    "Remove the annotation toolgate.dev/mode to enforce it.");
        }
        for (String code : new TreeSet<>(Sets.difference(policy.annotations().silenced(), SILENCEABLE))) {
            findings.add(
                    Code.UNKNOWN_CODE,
                    policy,
                    policy.location(),
                    "toolgate.dev/ignore names \"" + code + "\", which is not a code that can be silenced",
                    "The entry silences nothing.",
                    "Remove it, or copy the code of a warning or note from this report.");
        }
    }

    private void grants(Policy policy) {
        if (policy instanceof SecurityProfile profile) {
            for (Rule rule : profile.rules()) {
                Actions actions = rule.actions();
                if (actions.bypass()) {
                    grant(policy, rule.location(), "rule " + rule.name(), "a bypass of later rules");
                } else if (actions.tls() == Actions.Tls.PASSTHROUGH) {
                    grant(policy, rule.location(), "rule " + rule.name(), "TLS that is not inspected");
                } else if (actions.token() != null && actions.block() == null) {
                    grant(policy, rule.location(), "rule " + rule.name(), "the use of a credential");
                }
            }
            profile.tcpRules().stream()
                    .filter(TcpRule::allow)
                    .forEach(rule -> grant(
                            policy, rule.location(), "tcpRules entry " + rule.name(), "a way past later profiles"));
        } else if (policy instanceof TrafficPolicy traffic && traffic.egress() != null) {
            traffic.egress().stream()
                    .filter(rule -> rule.allow() && rule.from().isEmpty())
                    .forEach(rule -> grant(policy, rule.location(), rule.name(), "a way out"));
        }
    }

    private void grant(Policy policy, Location location, String rule, String what) {
        findings.add(
                Code.EMPTY_SELECTOR,
                policy,
                location,
                rule + " grants " + what + ", and the selector is empty",
                "Every Pod " + Callers.of(policy).where() + " gets it, including those created later.",
                "Name the Pods that need it in spec.selector.matchLabels.");
    }
}
