package dev.toolgate.analysis.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.Simulation;
import dev.toolgate.analysis.Url;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.net.Urls;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.state.StateStore;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A call to try under both versions.
 *
 * @param asUrl whether an https request is sent as a whole URL, so that the gateway opens the TLS and always sees it
 */
record Call(Target target, Described described, boolean asUrl) {
    /** A tunnel with bytes that are neither HTTP nor TLS, or with TLS around a request that has nothing special. */
    static Call bare(Target target, String scheme) {
        return new Call(target, new Described(url(target, scheme, "/"), null, List.of(), null, null, null), false);
    }

    static Url url(Target target, String scheme, String path) {
        return new Url(scheme, new Authority(target.host(), target.port()), WireText.toBytes(path));
    }

    Forecast run(Pod pod, CallerPolicy policy, StateStore state, Budget budget) {
        budget.spendCase();
        SimulatedCall call = described.by(new SimulatedCaller(pod, target.source()), target.dns());
        Set<Host> spellings =
                target.host().isAddress() ? Set.of() : target.name().spellings();
        Forecast tunnel = new Simulation(call, policy).run(spellings, state);
        if (!asUrl || !isRelayed(tunnel)) {
            return tunnel;
        }
        return new Simulation(
                        new SimulatedCall(
                                call.caller(),
                                call.destination(),
                                false,
                                call.request(),
                                call.body(),
                                call.addresses(),
                                call.gaps()),
                        policy)
                .run(spellings, state);
    }

    static boolean isRelayed(Forecast forecast) {
        return forecast.request() == null && forecast.verdict() instanceof Verdict.Allow;
    }

    /** 0 if the call does not reach its origin, 1 if it does once a person approves, else 2. */
    static int openness(Forecast forecast) {
        return !(forecast.verdict() instanceof Verdict.Allow)
                ? 0
                : reason(forecast) == Reason.APPROVAL_REQUIRED ? 1 : 2;
    }

    static Reason reason(Forecast forecast) {
        return requireNonNull(forecast.verdict()).decision().reason();
    }

    /** What {@code toolgate explain} needs to know about it, as flags and their values. */
    List<String> flags() {
        List<String> flags = new ArrayList<>(List.of("--url", url()));
        boolean bodiless = described.tool() == null && described.body() == null;
        if (described.method() != null && !described.method().equals(bodiless ? "GET" : "POST")) {
            flags.addAll(List.of("--method", described.method()));
        }
        described
                .headers()
                .forEach(header -> flags.addAll(List.of("--header", header.getKey() + ": " + header.getValue())));
        if (described.tool() != null) {
            flags.addAll(List.of("--tool", described.tool()));
        }
        if (described.arguments() != null && !described.arguments().isEmpty()) {
            flags.addAll(List.of("--arguments", described.arguments().toString()));
        }
        if (described.body() != null) {
            flags.addAll(List.of("--body", text(described.body())));
        }
        target.dns()
                .forEach((host, addresses) -> addresses.forEach(
                        address -> flags.addAll(List.of("--resolve", host + "=" + Addresses.text(address)))));
        return flags;
    }

    @Override
    public String toString() {
        if (described.url().scheme().equals("tcp")) {
            return "a tunnel to " + url();
        }
        StringBuilder text = new StringBuilder(requireNonNullElse(described.method(), "GET") + " " + url());
        described.headers().forEach(header -> text.append(" [" + header.getKey() + ": " + header.getValue() + "]"));
        if (described.tool() != null) {
            text.append(" tools/call " + described.tool() + " " + requireNonNullElse(described.arguments(), "{}"));
        }
        return described.body() == null ? text.toString() : text + " " + text(described.body());
    }

    private String url() {
        Url url = described.url();
        if (url.scheme().equals("tcp")) {
            return "tcp://" + url.authority();
        }
        return url.scheme() + "://" + (target.port() == Urls.usualPort(url.scheme()) ? target.host() : url.authority())
                + WireText.toText(url.target());
    }

    private static String text(Body body) {
        try (InputStream in = body.open()) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
