package dev.toolgate.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A person at {@code toolgate approvals}. {@code where} are the flags that name the store. */
public record Approver(List<String> where) {
    public record Run(int exit, String out, String err) {}

    public static Approver of(Stage stage) {
        return new Approver(List.of("--state=" + stage.folder().resolve("state")));
    }

    public Run run(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        List<String> all = Stream.of(List.of("approvals"), List.of(arguments), where)
                .flatMap(List::stream)
                .toList();
        int exit = Toolgate.run(all, Map.of(), new PrintWriter(out, true), new PrintWriter(err, true));
        return new Run(exit, out.toString(), err.toString());
    }

    public String does(String... arguments) {
        Run run = run(arguments);
        assertThat(run.exit()).as(run.err()).isZero();
        return run.out().strip();
    }

    public List<JsonNode> pending() {
        return does("list", "--output=json")
                .lines()
                .map(JsonMapper.shared()::readTree)
                .toList();
    }

    public List<JsonNode> awaitPending(int count) {
        return await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(this::pending, all -> all.size() == count);
    }

    /** The id of the one call that waits. */
    public String next() {
        return awaitPending(1).get(0).path("id").asString();
    }
}
