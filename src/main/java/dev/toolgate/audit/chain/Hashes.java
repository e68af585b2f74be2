package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The chain's one hash: the first 128 bits of SHA-256, in hex. For one thread. */
final class Hashes {
    static final int LENGTH = 32;

    private static final byte[] HEX = "0123456789abcdef".getBytes(US_ASCII);

    private final MessageDigest sha256;

    Hashes() {
        try {
            sha256 = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JDK has SHA-256", e);
        }
    }

    static String of(byte[] bytes) {
        return new Hashes().add(bytes, 0, bytes.length).finish();
    }

    Hashes add(byte[] bytes, int from, int length) {
        sha256.update(bytes, from, length);
        return this;
    }

    /** Writes the hash of all that was added, and starts afresh. */
    void finish(byte[] into, int at) {
        byte[] digest = sha256.digest();
        for (int i = 0; i < LENGTH / 2; i++) {
            into[at + 2 * i] = HEX[digest[i] >> 4 & 0xf];
            into[at + 2 * i + 1] = HEX[digest[i] & 0xf];
        }
    }

    String finish() {
        byte[] hash = new byte[LENGTH];
        finish(hash, 0);
        return new String(hash, US_ASCII);
    }
}
