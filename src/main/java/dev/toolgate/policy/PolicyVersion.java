package dev.toolgate.policy;

import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Digest;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Scope;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Names the policies and ConfigMaps in force by their content. Pods, Services and Secrets have no part in it. It is a sum of
 * one digest for each object, so their order does not matter, and a change costs only the object that changed.
 */
record PolicyVersion(BigInteger sum, String text) {
    static final PolicyVersion EMPTY = new PolicyVersion(BigInteger.ZERO, "0000000000000000");

    PolicyVersion with(Manifest object) {
        BigInteger digest = digest(object);
        return digest == null ? this : of(sum.add(digest));
    }

    PolicyVersion without(Manifest object) {
        BigInteger digest = digest(object);
        return digest == null ? this : of(sum.subtract(digest));
    }

    private static PolicyVersion of(BigInteger sum) {
        return sum.signum() == 0
                ? EMPTY
                : new PolicyVersion(
                        sum,
                        HexFormat.of()
                                .toHexDigits(new Digest()
                                        .add(sum.toString(16))
                                        .finish()
                                        .longValue()));
    }

    private static @Nullable BigInteger digest(Manifest object) {
        if (object instanceof Policy policy) {
            return new Digest().add(Fingerprint.withAudits(policy)).finish();
        }
        if (object instanceof ConfigMap map) {
            Digest content = named(map);
            new TreeMap<>(map.data()).forEach((key, value) -> content.add(key).add(value));
            return content.finish();
        }
        if (object instanceof InvalidObject && !object.scopes().isEmpty()) {
            Digest content = named(object);
            for (Scope closed : object.scopes()) {
                closed.domains().forEach(domain -> content.add(domain.text()));
                for (LabelSelector.Requirement one : closed.selector().requirements()) {
                    content.add(one.key() + " " + one.operator() + " " + new TreeSet<>(one.values()));
                }
            }
            return content.finish();
        }
        return null;
    }

    private static Digest named(Manifest object) {
        return new Digest().add(object.id().toString());
    }
}
