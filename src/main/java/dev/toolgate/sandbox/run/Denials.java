package dev.toolgate.sandbox.run;

import com.google.common.base.Ascii;
import com.google.common.collect.LinkedHashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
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
    private final Tally observed = new Tally("would be denied (observe mode)");
    private final Tally failed = new Tally("failed");

    @Override
    public synchronized void accept(DecisionRecord record) {
        Decision decision = record.decision();
        if (decision.result() == Result.BLOCKED) {
            denied.add(describe(record, decision.reason(), decision.rule()));
        } else if (decision.result() == Result.ERROR) {
            failed.add(describe(record, decision.reason(), null));
        }
        Decision.WouldDeny wouldDeny = decision.wouldDeny();
        if (wouldDeny != null && decision.result() != Result.BLOCKED) {
            observed.add(describe(record, wouldDeny.reason(), wouldDeny.rule()));
        }
    }

    /** Prints nothing if all went through. */
    public synchronized void print(PrintWriter out) {
        denied.print(out);
        observed.print(out);
        failed.print(out);
    }

    /** Without a rule to name, it gives the detail. */
    private static String describe(DecisionRecord record, Reason reason, @Nullable RuleRef rule) {
        McpCall call = record.decision().mcp();
        Authority to = record.destination();
        String destination = to == null
                ? null
                : record.kind() == DecisionRecord.Kind.DNS ? to.host().text() : to.toString();
        String what = call == null
                ? words(record.method(), destination, record.path())
                : words(call.method(), call.tool(), "at", destination);
        String why = rule == null
                ? words(record.decision().detail())
                : words("by", rule.profile(), rule.rule() == null ? null : "rule", rule.rule());
        return reason.code() + ": " + what + (why.isEmpty() ? "" : " (" + why + ")");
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
