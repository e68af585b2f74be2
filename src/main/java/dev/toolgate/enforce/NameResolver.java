package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Resolution;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Answers the engine's questions about names. A future fails with a {@link RejectedException}, and may be cancelled. */
public interface NameResolver {
    /** For a front whose hosts are never looked up. */
    NameResolver NONE = new NameResolver() {
        @Override
        public CompletableFuture<Resolution> resolve(Host host) {
            return CompletableFuture.failedFuture(
                    RejectedException.failed(Reason.DNS_FAILED, 502, "there is no DNS here"));
        }

        @Override
        public CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names) {
            return CompletableFuture.completedFuture(Set.of());
        }
    };

    CompletableFuture<Resolution> resolve(Host host);

    /** As that caller would find it. */
    default CompletableFuture<Resolution> resolve(Host host, CallerPolicy caller) {
        return resolve(host);
    }

    /** Those of the names that resolve to the address. It fails if DNS cannot say. */
    CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names);

    /** {@link #namesOf} for each address, or for the IPv4 address inside it. */
    default CompletableFuture<Map<InetAddress, Set<Host>>> namesOfEach(List<InetAddress> addresses, Set<Host> names) {
        Map<InetAddress, CompletableFuture<Set<Host>>> lookups =
                Maps.toMap(addresses, address -> namesOf(Addresses.unwrap(address), names));
        return CompletableFuture.allOf(lookups.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> Maps.toMap(
                        addresses,
                        address -> requireNonNull(lookups.get(address)).join()));
    }
}
