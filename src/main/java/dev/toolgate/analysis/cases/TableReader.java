package dev.toolgate.analysis.cases;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.Prediction;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.Url;
import dev.toolgate.manifest.read.Document;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Reason;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a table of callers, calls and expected results. */
public final class TableReader {
    private static final int MAX_NAME = 256;
    private static final String[] REASONS =
            Stream.of(Reason.values()).map(Reason::code).toArray(String[]::new);

    private final Snapshot snapshot;
    private final Map<String, Optional<SimulatedCaller>> callers = new LinkedHashMap<>();
    private final Map<Host, List<InetAddress>> addresses;

    private TableReader(Snapshot snapshot, Map<Host, List<InetAddress>> addresses) {
        this.addresses = new HashMap<>(addresses);
        this.snapshot = snapshot;
    }

    /** The snapshot is where the table's Pods are looked up. Its {@code resolve} outranks {@code addresses}. */
    public static Document<List<Case>> read(
            String name, byte[] content, Snapshot snapshot, Map<Host, List<InetAddress>> addresses) {
        return Document.read(name, content, new TableReader(snapshot, addresses)::table);
    }

    private List<Case> table(Field root) {
        root.only("callers", "resolve", "cases");
        Field named = root.require("callers").mapping();
        named.keys().forEach(name -> callers.put(name, caller(named.get(name))));
        Field resolve = root.get("resolve").mapping();
        resolve.keys()
                .forEach(host -> resolve.get(host)
                        .parsed(address -> Map.of(Host.parse(host), List.of(Addresses.parse(address))))
                        .ifPresent(addresses::putAll));
        if (callers.isEmpty()) {
            if (root.keys().contains("callers")) {
                named.fail("needs at least 1 caller, such as agent: {pod: NAMESPACE/NAME}");
            }
            return List.of();
        }
        return root.require("cases").nonEmptyList(this::row).stream()
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<SimulatedCaller> caller(Field field) {
        String by = field.only("pod", "namespace", "labels", "address").exactlyOne("pod", "labels", "address");
        if (by.equals("labels")) {
            String namespace = field.require("namespace").text(Format.NAMESPACE);
            return Optional.of(SimulatedCaller.labelled(namespace, Document.labels(field.get("labels"))));
        }
        if (field.get("namespace").isPresent()) {
            field.get("namespace").fail("goes with labels; a Pod is named as NAMESPACE/NAME");
        }
        return by.equals("pod")
                ? field.get("pod").parsed(name -> SimulatedCaller.of(SimulatedCaller.named(name, snapshot), snapshot))
                : field.get("address").parsed(address -> SimulatedCaller.at(Addresses.parse(address), snapshot));
    }

    private Optional<Case> row(Field row) {
        row.only("name", "caller", "url", "method", "headers", "tool", "arguments", "body", "expect", "reason", "rule");
        Field who = callers.size() == 1 ? row.get("caller") : row.require("caller");
        Optional<SimulatedCaller> caller =
                callers.getOrDefault(who.oneOf(callers.keySet().toArray(String[]::new)), Optional.empty());
        Prediction expected = switch (row.require("expect").oneOf("allowed", "denied", "approval")) {
            case "allowed" -> Prediction.ALLOWED;
            case "approval" -> Prediction.APPROVAL;
            default -> Prediction.DENIED;
        };
        String reason = row.get("reason").isPresent() ? row.get("reason").oneOf(REASONS) : null;
        String rule = optional(row.get("rule"));
        String name = row.get("name").nonEmptyText(MAX_NAME);
        String tool = optional(row.get("tool"));
        Optional<Described> call = row.require("url").parsed(Url::parse).flatMap(url -> call(row, url, tool));
        return caller.flatMap(known -> call.map(described -> {
            SimulatedCall question = described.by(known, addresses);
            String usualName = known + ": " + question + (tool == null ? "" : ", tool " + tool);
            return new Case(name.isEmpty() ? usualName : name, row.location(), question, expected, reason, rule);
        }));
    }

    private static Optional<Described> call(Field row, Url url, @Nullable String tool) {
        Field headers = row.get("headers").mapping();
        Field arguments = row.get("arguments").mapping();
        String body = optional(row.get("body"));
        try {
            return Optional.of(new Described(
                    url,
                    optional(row.get("method")),
                    headers.keys().stream()
                            .map(name -> Map.entry(name, headers.get(name).text()))
                            .toList(),
                    tool,
                    arguments.isPresent() && !arguments.failed() ? Document.json(arguments) : null,
                    body == null ? null : Body.of(body.getBytes(UTF_8))));
        } catch (IllegalArgumentException e) {
            row.fail(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    private static @Nullable String optional(Field field) {
        return field.isPresent() ? field.text() : null;
    }
}
