package dev.toolgate.sandbox.lockdown;

import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.syntax.Format;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The Pods of a namespace that have all these labels. */
public record PodGroup(String namespace, Map<String, String> labels) {
    /** A port of each Pod in a group. */
    public record Port(PodGroup pods, int number) {
        /** Reads {@code NAMESPACE[/KEY=VALUE,...]:PORT}. */
        public static Port parse(String text) {
            int colon = text.lastIndexOf(':');
            Integer number = colon < 0 ? null : Ints.tryParse(text.substring(colon + 1));
            if (number == null || number < 1 || number > TrafficRule.Ports.MAX) {
                throw new IllegalArgumentException(
                        "'" + text + "' is not PODS:PORT, such as kube-system/k8s-app=kube-dns:53");
            }
            return new Port(PodGroup.parse(text.substring(0, colon)), number);
        }
    }

    /** Reads {@code NAMESPACE[/KEY=VALUE,...]}. */
    public static PodGroup parse(String text) {
        List<String> halves = Splitter.on('/').limit(2).splitToList(text);
        Map<String, String> labels = new LinkedHashMap<>();
        for (String label :
                halves.size() == 1 ? List.<String>of() : Splitter.on(',').splitToList(halves.get(1))) {
            List<String> pair = Splitter.on('=').splitToList(label);
            if (pair.size() != 2) {
                throw new IllegalArgumentException("'" + label + "' is not KEY=VALUE");
            }
            if (labels.put(checked(pair.get(0), Format.LABEL_KEY), checked(pair.get(1), Format.LABEL_VALUE)) != null) {
                throw new IllegalArgumentException("the label " + pair.get(0) + " is given twice");
            }
        }
        return new PodGroup(checked(halves.get(0), Format.NAMESPACE), labels);
    }

    static String checked(String text, Format format) {
        if (!format.accepts(text)) {
            throw new IllegalArgumentException("'" + text + "' is not " + format.description());
        }
        return text;
    }

    boolean includes(PodGroup other) {
        return namespace.equals(other.namespace) && other.labels.entrySet().containsAll(labels.entrySet());
    }

    /** Whether the policy could select one of these Pods, which may have other labels too. */
    boolean mayBeSelectedBy(TrafficPolicy policy) {
        return (policy.governedNamespace().isEmpty()
                        || policy.governedNamespace().equals(namespace))
                && policy.selector().requirements().stream()
                        .allMatch(needed -> !labels.containsKey(needed.key()) || needed.holdsFor(labels));
    }
}
