package dev.toolgate.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** SHA-256 over a series of texts. Every start needs it, and Guava's hashing is slow to load. */
public final class Digest {
    private final MessageDigest sha256;

    public Digest() {
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    public Digest add(long number) {
        sha256.update(ByteBuffer.allocate(Long.BYTES).putLong(number).flip());
        return this;
    }

    public Digest add(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        add(bytes.length).sha256.update(bytes);
        return this;
    }

    public BigInteger finish() {
        return new BigInteger(1, sha256.digest());
    }
}
