package dev.toolgate.analysis.explain;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import dev.toolgate.net.Text;
import dev.toolgate.policy.match.Mismatch;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An explanation for a terminal, with the verdict last, where the eye lands. */
final class ExplanationText {
    /** On a cluster, most policies are somebody else's. */
    private static final int MAX_NOT_SELECTING = 20;

    private final StringBuilder text = new StringBuilder();

    ExplanationText(Explanation explanation) {
        Ruling about = explanation.recorded() == null ? explanation.result() : explanation.recorded();
        String tool = about == null ? null : about.tool();
        line(explanation.call() + (tool == null ? "" : ", tool " + tool));
        caller(explanation.caller(), explanation.policies());
        stage("2. May it reach the destination?", explanation.reach());
        stage("3. Can the gateway see the request?", explanation.tunnel());
        heading("4. What do the rules say?");
        explanation.rules().forEach(this::rule);
        if (explanation.rules().isEmpty()) {
            entry("", "no rule was asked");
        }
        ending(explanation);
    }

    private void caller(Explanation.Who caller, List<Selection> policies) {
        heading("1. Who is calling?");
        String labels = Joiner.on(", ").withKeyValueSeparator('=').join(caller.labels());
        entry(
                "caller",
                caller.pod() == null
                        ? caller.source() + ", which belongs to no Pod, or to several"
                        : caller.pod() + (labels.isEmpty() ? "" : " with " + labels));
        int others = 0;
        for (Selection policy : policies) {
            if (policy.selects() || ++others <= MAX_NOT_SELECTING) {
                entry(
                        policy.selects() ? "selects" : "does not",
                        policy.kind() + " " + policy.name() + "  " + policy.location());
                more(policy.why());
            }
        }
        if (others > MAX_NOT_SELECTING) {
            entry("does not", (others - MAX_NOT_SELECTING) + " more, which --output json lists");
        }
    }

    private void stage(String question, @Nullable CheckAnswer stage) {
        heading(question);
        if (stage == null) {
            entry("", "not asked");
            return;
        }
        entry(stage.answer(), stage.why() + Ruling.by(stage.policy(), stage.rule()));
        more(stage.address() == null ? null : "at " + stage.address());
    }

    private void rule(RuleLine rule) {
        entry(
                rule.decided() ? "decides" : rule.state().toString().replace('_', ' '),
                rule.profile() + ", rule " + rule.rule() + " [" + String.join(", ", rule.actions())
                        + (rule.observing() ? "; observing]  " : "]  ") + rule.location());
        List<Mismatch> mismatches = rule.mismatches();
        for (int i = 0; i < mismatches.size(); i++) {
            more("match[" + i + "]." + mismatches.get(i).field() + " wants "
                    + mismatches.get(i).wanted());
        }
        more(rule.note());
    }

    private void ending(Explanation explanation) {
        text.append('\n');
        explanation.notes().forEach(note -> line("Note: " + note + "."));
        Ruling recorded = explanation.recorded();
        if (recorded != null) {
            line("Recorded: " + recorded.result() + ", " + recorded.sentence());
        }
        Ruling result = explanation.result();
        String verdict = Ascii.toUpperCase(explanation.verdict().toString());
        if (result == null || !explanation.unknowns().isEmpty()) {
            line(verdict);
            explanation.unknowns().forEach(unknown -> line("   " + unknown));
            return;
        }
        line(verdict + (result.status() == null ? "" : " with " + result.status()) + ": " + result.sentence());
        Ruling.Observed observed = result.wouldDeny();
        if (observed != null) {
            line("   WOULD BE DENIED but for observe mode: " + observed.reason()
                    + Ruling.by(observed.profile(), observed.rule()));
        }
        if (!result.changes().isEmpty()) {
            line("   headers: " + String.join(", ", result.changes()));
        }
    }

    private void heading(String heading) {
        text.append('\n');
        line(heading);
    }

    private void entry(String word, String rest) {
        line("   %-10s %s".formatted(word, rest));
    }

    private void more(@Nullable String rest) {
        if (rest != null) {
            entry("", "  " + rest);
        }
    }

    private void line(String line) {
        text.append(Text.printable(line)).append('\n');
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
