package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.policy.credential.Token;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.ConcurrentMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the credential provider has lately handed out for each caller that is traced, or whose guards look for secrets. Thread-safe. */
final class IssuedCredentials {
    private static final int MAX_CALLERS = 10_000;
    private static final int MAX_PER_CALLER = 32;

    /** {@code values} has the latest last. {@code scanner} is {@code base} with them, if there is a {@code base}. */
    private record Issued(
            List<String> values,
            @Nullable SecretScanner base,
            @Nullable SecretScanner scanner) {}

    private final ConcurrentMap<InetAddress, Issued> byCaller = Caffeine.newBuilder()
            .maximumSize(MAX_CALLERS)
            .executor(Runnable::run)
            .<InetAddress, Issued>build()
            .asMap();

    void remember(InetAddress caller, Collection<Token> tokens) {
        List<String> fresh = tokens.stream().flatMap(IssuedCredentials::values).toList();
        byCaller.compute(caller, (address, earlier) -> {
            if (earlier != null && earlier.values().containsAll(fresh)) {
                return earlier;
            }
            List<String> all = new ArrayList<>(earlier == null ? List.of() : earlier.values());
            all.removeAll(fresh);
            all.addAll(fresh);
            return new Issued(
                    List.copyOf(all.subList(Math.max(0, all.size() - MAX_PER_CALLER), all.size())), null, null);
        });
    }

    /** A scanner that finds them too. */
    SecretScanner addedTo(SecretScanner base, InetAddress caller) {
        Issued issued = byCaller.computeIfPresent(
                caller,
                (address, last) ->
                        base.equals(last.base()) ? last : new Issued(last.values(), base, base.with(last.values())));
        return issued == null ? base : requireNonNull(issued.scanner());
    }

    private static Stream<String> values(Token token) {
        if (token instanceof Token.Sts keys) {
            return Stream.of(keys.accessKeyId(), keys.accessKeySecret(), keys.securityToken());
        }
        return token instanceof Token.Value value ? Stream.of(value.secret()) : Stream.empty();
    }
}
