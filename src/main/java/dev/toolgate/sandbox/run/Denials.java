package dev.toolgate.sandbox.run;

import com.google.common.base.Ascii;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts what the gateway denied, and what it failed to carry, for the summary that follows the command. */
public final class Denials implements Consumer<DecisionRecord> {
    private static final int MAX_LINES = 20;
    private static final int MAX_TEXT = 160;

    private final Tally denied = new Tally("denied");
    private final Tally failed = new Tally("failed");

    @Override
    public synchronized void accept(DecisionRecord record) {
        Result result = record.decision().result();
        if (result == Result.BLOCKED) {
            denied.add(describe(record, false));
        } else if (result == Result.ERROR) {
            failed.add(describe(record, true));
        }
    }

    /** Prints nothing if all went through. */
    public synchronized void print(PrintWriter out) {
        denied.print(out);
        failed.print(out);
    }

    private static String describe(DecisionRecord record, boolean inDetail) {
        McpCall call = record.decision().mcp();
        RuleRef rule = record.decision().rule();
        String destination = Objects.toString(record.destination(), null);
        String what = call == null
                ? words(record.method(), destination, record.path())
                : words(call.method(), call.tool(), "at", destination);
        String why = rule == null || inDetail
                ? words(record.decision().detail())
                : words("by", rule.profile(), rule.rule() == null ? null : "rule", rule.rule());
        return record.decision().reason().code() + ": " + what + (why.isEmpty() ? "" : " (" + why + ")");
    }

    private static String words(@Nullable String... words) {
        return Stream.of(words)
                .filter(Objects::nonNull)
                .map(word -> Text.printable(Ascii.truncate(word, MAX_TEXT, "...")))
                .collect(Collectors.joining(" "));
    }

    private static final class Tally {
        private final String outcome;
        private final Multiset<String> lines = LinkedHashMultiset.create();
        private long total;

        Tally(String outcome) {
            this.outcome = outcome;
        }

        void add(String line) {
            total++;
            if (lines.elementSet().size() < MAX_LINES || lines.contains(line)) {
                lines.add(line);
            }
        }

        void print(PrintWriter out) {
            if (total > 0) {
                out.println("toolgate: " + total + " " + outcome);
            }
            lines.forEachEntry((line, count) -> out.printf("%5d  %s%n", count, line));
            if (total > lines.size()) {
                out.printf("%5d  others; --state keeps a log of them all%n", total - lines.size());
            }
        }
    }
}
