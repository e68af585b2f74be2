package dev.toolgate.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.toolgate.admin.console.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Who may ask the admin port for more than health. An address cannot say: a sandbox may come by another replica. */
public final class AdminAccess {
    public static final AdminAccess OPEN = new AdminAccess(authorization -> true);

    private static final Set<String> HEALTH = Set.of("/healthz", "/readyz");
    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +([!-~]+)");

    private final Predicate<String> authorized;

    private AdminAccess(Predicate<String> authorized) {
        this.authorized = authorized;
    }

    public static AdminAccess byTokenIn(Path file) throws IOException {
        String token = Files.readString(file, ISO_8859_1).strip();
        if (!BEARER.matcher("Bearer " + token).matches()) {
            throw new IOException(file + " must hold one token, in ASCII with no spaces");
        }
        return new AdminAccess(authorization -> {
            Matcher bearer = BEARER.matcher(authorization);
            return bearer.matches()
                    && MessageDigest.isEqual(bearer.group(1).getBytes(ISO_8859_1), token.getBytes(ISO_8859_1));
        });
    }

    public boolean needsToken() {
        return !equals(OPEN);
    }

    boolean admits(String path, String authorization) {
        return HEALTH.contains(path) || Console.isStatic(path) || authorized.test(authorization);
    }
}
