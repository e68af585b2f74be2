package dev.toolgate.audit.chain;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import dev.toolgate.os.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** The public half of the Ed25519 key that signs a state folder's logs. Bouncy Castle's is many times faster than the JDK's. */
final class LogKey {
    static final String FILE = "log-key.pub";

    /** In RFC 8410's encoding, all that comes before the key's own 32 bytes. */
    private static final String DER = "302a300506032b6570032100";

    private static final String LABEL = "PUBLIC KEY";

    private final byte[] key;
    private final String id;

    private LogKey(byte[] key) {
        this.key = key;
        this.id = Hashes.of(key).substring(0, 16);
    }

    static LogKey read(Path file) throws IOException {
        return new LogKey(readPem(file, LABEL, DER));
    }

    String id() {
        return id;
    }

    boolean signed(byte[] text, byte[] signature) {
        return signature.length == Ed25519.SIGNATURE_SIZE && Ed25519.verify(signature, 0, key, 0, text, 0, text.length);
    }

    /** The private half. */
    static final class Private {
        static final String FILE = "log-key.pem";

        private static final String DER = "302e020100300506032b657004220420";
        private static final String LABEL = "PRIVATE KEY";

        private final byte[] secret;
        private final LogKey known;

        private Private(byte[] secret) {
            this.secret = secret;
            byte[] key = new byte[Ed25519.PUBLIC_KEY_SIZE];
            Ed25519.generatePublicKey(secret, 0, key, 0);
            known = new LogKey(key);
        }

        /** Of processes that start together, one makes the key. It writes the private half last. */
        static Private openOrCreate(Path state) throws IOException {
            Path file = state.resolve(FILE);
            if (Files.exists(file) && Files.exists(state.resolve(LogKey.FILE))) {
                return new Private(readPem(file, LABEL, DER));
            }
            try (LockFile turn = LockFile.acquire(state.resolve("state.lock"))) {
                boolean isNew = !Files.exists(file);
                Private key = new Private(isNew ? random(Ed25519.SECRET_KEY_SIZE) : readPem(file, LABEL, DER));
                writePem(state.resolve(LogKey.FILE), LogKey.LABEL, LogKey.DER, key.known.key);
                if (isNew) {
                    UnsignedLogs.record(state, key);
                    writePem(file, LABEL, DER, key.secret);
                }
                return key;
            }
        }

        LogKey publicKey() {
            return known;
        }

        byte[] sign(byte[] text) {
            byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
            Ed25519.sign(secret, 0, known.key, 0, text, 0, text.length, signature, 0);
            return signature;
        }
    }

    static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new SecureRandom().nextBytes(bytes);
        return bytes;
    }

    private static byte[] readPem(Path file, String label, String prefix) throws IOException {
        Matcher pem = Pattern.compile("-----BEGIN " + label + "-----([A-Za-z0-9+/\\s]{40,200})=?\\s*-----END")
                .matcher(Files.isDirectory(file) ? "" : Files.readString(file, ISO_8859_1));
        try {
            String der = pem.find()
                    ? HexFormat.of().formatHex(Base64.getMimeDecoder().decode(pem.group(1)))
                    : "";
            checkArgument(der.startsWith(prefix) && der.length() == prefix.length() + 2 * Ed25519.PUBLIC_KEY_SIZE);
            return HexFormat.of().parseHex(der, prefix.length(), der.length());
        } catch (IllegalArgumentException e) {
            throw new IOException(file + " is not an Ed25519 " + label.toLowerCase(Locale.ROOT) + " in PEM", e);
        }
    }

    private static void writePem(Path file, String label, String prefix, byte[] key) throws IOException {
        String base64 =
                Base64.getEncoder().encodeToString(Bytes.concat(HexFormat.of().parseHex(prefix), key));
        LogFiles.replace(
                file,
                ("-----BEGIN " + label + "-----\n" + base64 + "\n-----END " + label + "-----\n").getBytes(US_ASCII));
    }
}
