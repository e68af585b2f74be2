package dev.toolgate.analysis;

import com.google.common.collect.Sets;
import com.google.common.util.concurrent.MoreExecutors;
import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.CredentialSource;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.enforce.LastRoute;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.enforce.WaitLimits;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.state.StateStore;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/** Puts a described call to the enforcer, with given answers in place of DNS, the provider and the stored state. */
public record Simulation(SimulatedCall call, CallerPolicy policy) {
    /** Nothing is ever waited for. */
    private static final WaitLimits NO_WAITS = new WaitLimits(1, Duration.ZERO, Duration.ZERO);

    Forecast run() {
        return run(call.addresses(), call.tls(), call.body());
    }

    /** The same call, but for what is given here. */
    Forecast run(Map<Host, List<InetAddress>> addresses, boolean tls, Body body) {
        return run(new GivenNames(addresses, Set.of()), StateStore.NONE, tls, body);
    }

    /** The call where a search list gives its host those other spellings, and guards remember that state. */
    public Forecast run(Set<Host> spellings, StateStore state) {
        return run(new GivenNames(call.addresses(), spellings), state, call.tls(), call.body());
    }

    private Forecast run(NameResolver names, StateStore state, boolean tls, Body body) {
        List<Forecast> result = new ArrayList<>(1);
        new Enforcer(names, CredentialSource.ASSUMED, state, NO_WAITS)
                .forecast(
                        new InlineCaller(call.caller().source(), policy, new LastRoute()),
                        call.destination(),
                        tls,
                        call.request(),
                        body,
                        result::add);
        return result.get(0);
    }

    /** A name that is not given is judged as a name alone. */
    private record GivenNames(Map<Host, List<InetAddress>> addresses, Set<Host> spellings) implements NameResolver {
        @Override
        public CompletableFuture<Resolution> resolve(Host host) {
            return CompletableFuture.completedFuture(new Resolution(addressesOf(host), false, spellings));
        }

        @Override
        public CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names) {
            return CompletableFuture.completedFuture(
                    Set.copyOf(Sets.filter(names, name -> addressesOf(name).contains(address))));
        }

        private List<InetAddress> addressesOf(Host host) {
            InetAddress address = host.address();
            return address == null ? addresses.getOrDefault(host, List.of()) : List.of(address);
        }
    }

    private record InlineCaller(InetAddress address, CallerPolicy policy, LastRoute lastRoute) implements Caller {
        @Override
        public Executor worker() {
            return MoreExecutors.directExecutor();
        }

        @Override
        public ScheduledExecutorService executor() {
            throw new IllegalStateException("a simulated call has every answer at once");
        }
    }
}
