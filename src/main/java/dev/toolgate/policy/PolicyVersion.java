package dev.toolgate.policy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Policy;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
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
                        sum, HexFormat.of().toHexDigits(sha256(sum.toString(16)).longValue()));
    }

    private static @Nullable BigInteger digest(Manifest object) {
        if (object instanceof Policy policy) {
            return sha256(Fingerprint.withAudits(policy));
        }
        if (object instanceof ConfigMap map) {
            return sha256(Fingerprint.of(List.of(map.id(), map.data())));
        }
        if (object instanceof InvalidObject && !object.scopes().isEmpty()) {
            return sha256(Fingerprint.of(List.of(object.id(), object.scopes())));
        }
        return null;
    }

    /** Every start needs this, and Guava's hashing is slow to load. */
    private static BigInteger sha256(String text) {
        try {
            return new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }
}
