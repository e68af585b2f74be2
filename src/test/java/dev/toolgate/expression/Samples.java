package dev.toolgate.expression;

import java.util.List;
import java.util.Map;

/** Facts for tests. The Go program that checks go-templates.jsonl holds the same values as {@link #FACTS}. */
final class Samples {
    static final String TOKEN = "s3cret";
    static final Facts FACTS = new Facts(
            new Facts.Request(
                    "api.test",
                    443,
                    "/v1/a b",
                    "POST",
                    "https",
                    Map.of("x-team", "Blue", "x-key", "a KEY"),
                    Map.of("q", List.of("1", "2"), "lang", List.of("é"))),
            new Facts.Pod("agent", "team", "10.0.0.7", Map.of("app", "coder", "tier", "gold")),
            new Facts.Origin("guard", "policies", "no-delete"),
            Map.of("routing", Map.of("tenant", "acme", "host", "c.test", "url", "https://c.test")),
            new Facts.Credential(TOKEN, "x-key", "a KEY"),
            new Facts.Outcome(
                    "blocked",
                    0,
                    new Facts.Matched("api.test", "POST", "/v1", 443, Map.of("x-team", "Blue"), Map.of()),
                    "tools/call",
                    "drop \"all\"",
                    "d-1",
                    "tool_denied"));

    private Samples() {}

    /** Facts in which {@code text} is the path, the tool, the header x and the query parameter x. */
    static Facts sending(String text) {
        return new Facts(
                new Facts.Request(
                        "api.test", 443, text, "POST", "https", Map.of("x", text), Map.of("x", List.of(text))),
                FACTS.pod(),
                FACTS.origin(),
                FACTS.inputs(),
                FACTS.credential(),
                new Facts.Outcome(
                        "blocked",
                        0,
                        new Facts.Matched("api.test", "POST", text, 443, Map.of(), Map.of()),
                        "tools/call",
                        text,
                        "d-1",
                        "tool_denied"));
    }

    static Facts withoutInputs() {
        return new Facts(FACTS.request(), FACTS.pod(), FACTS.origin(), null, FACTS.credential(), FACTS.outcome());
    }
}
