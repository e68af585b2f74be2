package dev.toolgate.sandbox.doctor;

import static dev.toolgate.sandbox.doctor.Check.Question.CA;
import static dev.toolgate.sandbox.doctor.Check.Question.DIRECT;
import static dev.toolgate.sandbox.doctor.Check.Question.GATEWAY;
import static dev.toolgate.sandbox.doctor.Check.Question.IDENTITY;
import static dev.toolgate.sandbox.doctor.Check.Question.POLICY;
import static dev.toolgate.sandbox.doctor.Check.Question.TOOL;

import com.google.common.base.Joiner;
import dev.toolgate.client.Endpoint;
import dev.toolgate.client.ProxySetting;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Host;
import dev.toolgate.sandbox.doctor.ListenerProbe.Listener;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Examines one URL from inside a sandbox. It contacts the proxy that the environment names, and that URL's host. */
public final class Doctor {
    /** The sandbox's own DNS. */
    public interface Names {
        InetAddress[] resolve(String name) throws UnknownHostException;
    }

    private final Endpoint endpoint;
    private final @Nullable ProxySetting setting;
    private final Map<String, String> environment;
    private final Names names;
    private final Duration timeout;

    public Doctor(String url, Map<String, String> environment, Names names, Duration timeout) {
        this.endpoint = Endpoint.parse(url);
        this.setting = ProxySetting.of(endpoint, environment).orElse(null);
        this.environment = environment;
        this.names = names;
        this.timeout = timeout;
    }

    public DoctorReport examine() {
        List<InetAddress> resolved = resolve(endpoint.authority().host());
        List<ListenerProbe> direct =
                new ArrayList<>(probeAll(resolved, endpoint.authority().port(), false));
        ProxySetting proxy = setting == null || setting.exempt() ? null : setting;
        List<ListenerProbe> usual = proxy == null
                ? direct
                : probeAll(resolve(proxy.authority().host()), proxy.authority().port(), true);
        // Like an ordinary client, use the first address that accepts a connection.
        ListenerProbe taken = usual.stream()
                .filter(probe -> probe.listener() != Listener.NONE)
                .findFirst()
                .orElse(null);

        List<Check> checks = new ArrayList<>();
        if (taken == null || taken.listener() != Listener.GATEWAY) {
            checks.add(missedGateway(usual));
            skip(checks, "The gateway was not reached.", IDENTITY, CA, POLICY, TOOL);
        } else {
            checks.add(GATEWAY.ok(proxy == null ? "Yes: " + taken + "." : "Yes, as the proxy " + proxy + "."));
            List<InetAddress> others = new ArrayList<>(askGateway(taken.address(), proxy != null, checks));
            others.removeAll(resolved);
            direct.addAll(probeAll(others, endpoint.authority().port(), false));
        }
        checks.add(direct(direct));
        checks.add(Privileges.ofThisProcess());
        return new DoctorReport(checks);
    }

    /** Adds the checks that need the gateway, and returns the addresses that it knows for the host. */
    private List<InetAddress> askGateway(InetSocketAddress address, boolean proxied, List<Check> checks) {
        try {
            GatewayRoute route = new GatewayRoute(endpoint, address, proxied, timeout);
            Collections.addAll(checks, route.identity(), route.trust(environment), route.policy(), route.madeUpTool());
            return route.addresses();
        } catch (IOException e) {
            checks.add(IDENTITY.fail(
                    "The gateway would not say: " + RejectedException.rootMessage(e),
                    "See its decision log. A captured caller needs a Pod with its address in status.podIP."));
            skip(checks, "The gateway would not say.", CA, POLICY, TOOL);
            return List.of();
        }
    }

    private Check missedGateway(List<ListenerProbe> probes) {
        String found =
                probes.isEmpty() ? "the name does not resolve" : Joiner.on("; ").join(probes);
        if (setting == null) {
            return GATEWAY.fail(
                    "No: no proxy is set, and " + found + ".",
                    "Set HTTPS_PROXY and HTTP_PROXY to the gateway, or capture the traffic (toolgate lockdown).");
        }
        return setting.exempt()
                ? GATEWAY.fail("No: NO_PROXY exempts this host, and " + found + ".", "Take the host out of NO_PROXY.")
                : GATEWAY.fail(
                        "No: the proxy is " + setting + ", and " + found + ".",
                        "Point " + setting.variable() + " at the --listen address of a running gateway.");
    }

    private static Check direct(List<ListenerProbe> probes) {
        if (probes.isEmpty()) {
            return DIRECT.fail(
                    "Unknown: neither this sandbox nor the gateway gave an address to try.",
                    "Check the host's name, or run doctor with its address in the URL.");
        }
        String found = Joiner.on("; ").join(probes) + ".";
        return probes.stream().anyMatch(probe -> probe.listener() == Listener.OTHER)
                ? DIRECT.fail(
                        "Yes, and that is a way round: " + found,
                        "Load the rules that toolgate lockdown prints, outside the sandbox.")
                : DIRECT.ok("No: " + found);
    }

    private static void skip(List<Check> checks, String why, Check.Question... questions) {
        Stream.of(questions).forEach(question -> checks.add(question.skipped(why)));
    }

    private List<ListenerProbe> probeAll(List<InetAddress> addresses, int port, boolean proxied) {
        return ListenerProbe.atAll(
                addresses.stream()
                        .map(address -> new InetSocketAddress(address, port))
                        .toList(),
                proxied,
                timeout);
    }

    private List<InetAddress> resolve(Host host) {
        try {
            return host.address() != null ? List.of(host.address()) : List.of(names.resolve(host.text()));
        } catch (UnknownHostException e) {
            return List.of(); // Usual in a sandbox that leaves DNS to its proxy.
        }
    }
}
