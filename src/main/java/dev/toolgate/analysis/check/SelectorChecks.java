package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Finds a namespace, label key or label value that is a near miss of those of the Pods and the other policies. */
final class SelectorChecks {
    private final CheckContext context;
    private final Findings findings;
    private final Vocabulary namespaces = new Vocabulary();
    private final Vocabulary keys = new Vocabulary();
    private final Map<String, Vocabulary> valuesByKey = new HashMap<>();

    SelectorChecks(CheckContext context, Findings findings) {
        this.context = context;
        this.findings = findings;
    }

    void run() {
        context.policies.forEach(this::read);
        context.podList.forEach(this::read);
        context.marks.forEach(label -> keys.addReal(label, ""));
        context.policies.forEach(this::check);
    }

    private void read(Policy policy) {
        String namespace = policy.governedNamespace();
        if (policy.id().kind() == Kind.SANDBOX) {
            namespaces.addReal(namespace, "");
        } else if (!namespace.isEmpty()) {
            namespaces.addUse(namespace, "", policy);
        }
        for (LabelSelector.Requirement label : policy.selector().requirements()) {
            keys.addUse(label.key(), namespace, policy);
            label.values().forEach(value -> values(label.key()).addUse(value, namespace, policy));
        }
    }

    private void read(Pod pod) {
        namespaces.addReal(pod.namespace(), "");
        pod.labels().forEach((key, value) -> {
            keys.addReal(key, pod.namespace());
            values(key).addReal(value, pod.namespace());
        });
    }

    private void check(Policy policy) {
        String namespace = policy.governedNamespace();
        if (!namespace.isEmpty()) {
            namespaces
                    .meant(namespace, "", Set.of())
                    .ifPresent(meant -> report(policy, "the namespace " + namespace, meant));
        }
        for (LabelSelector.Requirement label : policy.selector().requirements()) {
            String key = label.key();
            // MarkChecks knows which marks there are.
            if (Mark.isLabel(key)) {
                continue;
            }
            keys.meant(key, namespace, Set.of()).ifPresent(meant -> report(policy, "the selector's key " + key, meant));
            for (String value : new TreeSet<>(label.values())) {
                values(key)
                        .meant(value, namespace, label.values())
                        .ifPresent(meant -> report(policy, "the selector's " + key + ": " + value, meant));
            }
        }
    }

    private void report(Policy policy, String what, String meant) {
        findings.add(
                Code.SELECTOR_NEAR_MISS,
                policy,
                policy.location(),
                what + " is close to a name that a Pod or another policy uses; did you mean " + meant + "?",
                "If it is misspelt, the policy does not select the Pods that it was written for.",
                "Correct the name. If both are right, check the policy together with a Pod that has this one.");
    }

    private Vocabulary values(String key) {
        return valuesByKey.computeIfAbsent(key, unused -> new Vocabulary());
    }
}
