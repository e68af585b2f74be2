package dev.toolgate.policy;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Scope;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TrafficPolicy;
import java.math.BigInteger;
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
        HashCode digest = digest(object);
        return digest == null ? this : of(sum.add(new BigInteger(1, digest.asBytes())));
    }

    PolicyVersion without(Manifest object) {
        HashCode digest = digest(object);
        return digest == null ? this : of(sum.subtract(new BigInteger(1, digest.asBytes())));
    }

    private static PolicyVersion of(BigInteger sum) {
        return sum.signum() == 0
                ? EMPTY
                : new PolicyVersion(
                        sum,
                        Hashing.sha256().hashBytes(sum.toByteArray()).toString().substring(0, EMPTY.text.length()));
    }

    private static @Nullable HashCode digest(Manifest object) {
        if (object instanceof Policy policy) {
            Hasher hasher = named(policy)
                    .putBytes(policy.digest().asBytes())
                    .putBoolean(policy.annotations().observing());
            // Age breaks a tie in priority.
            if (policy instanceof SecurityProfile profile) {
                hasher.putLong(profile.created().getEpochSecond());
            } else if (policy instanceof TrafficPolicy traffic) {
                hasher.putLong(traffic.created().getEpochSecond());
            }
            return hasher.hash();
        }
        if (object instanceof ConfigMap map) {
            Hasher hasher = named(map);
            new TreeMap<>(map.data()).forEach((key, value) -> put(put(hasher, key), value));
            return hasher.hash();
        }
        if (object instanceof InvalidObject && !object.scopes().isEmpty()) {
            Hasher hasher = named(object);
            for (Scope closed : object.scopes()) {
                closed.domains().forEach(domain -> put(hasher, domain.text()));
                for (LabelSelector.Requirement one : closed.selector().requirements()) {
                    put(hasher, one.key() + " " + one.operator() + " " + new TreeSet<>(one.values()));
                }
            }
            return hasher.hash();
        }
        return null;
    }

    private static Hasher named(Manifest object) {
        return put(Hashing.sha256().newHasher(), object.id().toString());
    }

    private static Hasher put(Hasher hasher, String text) {
        return hasher.putInt(text.length()).putUnencodedChars(text);
    }
}
