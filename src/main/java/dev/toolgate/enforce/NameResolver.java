package dev.toolgate.enforce;

import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.input.Resolution;
import java.net.InetAddress;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Answers the engine's questions about names. A future fails with a {@link RejectedException}, and may be cancelled. */
public interface NameResolver {
    CompletableFuture<Resolution> resolve(Host host);

    /** As that caller would find it. */
    default CompletableFuture<Resolution> resolve(Host host, CallerPolicy caller) {
        return resolve(host);
    }

    /** Those of the names that resolve to the address. It fails if DNS cannot say. */
    CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names);
}
