package dev.toolgate.analysis.check;

import com.google.common.base.Suppliers;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** The names that are used in one role, such as the values of one label, and which of two alike is the likely one. */
final class Vocabulary {
    private static final class Uses {
        final Set<String> namespaces = new HashSet<>();
        final Set<Class<?>> kinds = new HashSet<>();
        int policies;
        boolean real;
    }

    private static final Comparator<Uses> LIKELIHOOD = Comparator.comparing((Uses uses) -> uses.real)
            .thenComparing(uses -> uses.policies)
            .thenComparing(uses -> uses.kinds.contains(SecurityProfile.class));

    private final Map<String, Uses> names = new HashMap<>();

    /** Built at the first question, so every name must have been added by then. */
    private final Supplier<NearMisses> index = Suppliers.memoize(() -> new NearMisses(names.keySet()));

    /** Adds a name that is certainly right, such as one that a Pod has. An empty namespace stands for all. */
    void addReal(String name, String namespace) {
        uses(name).real = true;
        uses(name).namespaces.add(namespace);
    }

    void addUse(String name, String namespace, Policy policy) {
        Uses uses = uses(name);
        uses.namespaces.add(namespace);
        uses.kinds.add(policy.getClass());
        uses.policies++;
    }

    /** The name that was probably meant in that namespace, other than those that are {@code alsoWritten} there. */
    Optional<String> meant(String written, String namespace, Set<String> alsoWritten) {
        Uses own = uses(written);
        if (own.real) {
            return Optional.empty();
        }
        return index.get()
                .of(written)
                .filter(name -> !alsoWritten.contains(name) && isLikelier(uses(name), own, namespace))
                .max(Comparator.comparing(this::uses, LIKELIHOOD));
    }

    /** A name on which several kinds of policy agree gives way only to a real one. In a tie, each suspects the other. */
    private static boolean isLikelier(Uses other, Uses own, String namespace) {
        return (namespace.isEmpty() || other.namespaces.contains(namespace) || other.namespaces.contains(""))
                && (other.real || (own.kinds.size() == 1 && LIKELIHOOD.compare(other, own) >= 0));
    }

    private Uses uses(String name) {
        return names.computeIfAbsent(name, unused -> new Uses());
    }
}
