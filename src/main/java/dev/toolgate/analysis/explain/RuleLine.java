package dev.toolgate.analysis.explain;

import com.google.common.base.Ascii;
import dev.toolgate.analysis.ChainRule;
import dev.toolgate.analysis.Gap;
import dev.toolgate.analysis.Outcome;
import dev.toolgate.analysis.Question;
import dev.toolgate.manifest.Actions;
import dev.toolgate.policy.Mismatch;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.RuleFit;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of one rule.
 *
 * @param decided whether the result names this rule
 * @param mismatches for each entry of its {@code match}, the first field that failed
 */
public record RuleLine(
        String profile,
        String rule,
        String location,
        List<String> actions,
        State state,
        boolean decided,
        List<Mismatch> mismatches,
        @Nullable String note) {
    public enum State {
        MATCHED,
        NO_MATCH,
        /** It turns on what the log does not hold. */
        UNKNOWN,
        /** The call was settled before it, or the rule is about TLS alone. */
        SKIPPED;

        @Override
        public String toString() {
            return Ascii.toLowerCase(name());
        }
    }

    static RuleLine of(ChainRule link, Question question, Outcome outcome) {
        Request request = question.request();
        boolean aboutTls = link.rule().actions().tls() != null;
        if (aboutTls || request == null || !outcome.rulesRan() || !link.reached()) {
            return link.named()
                    ? of(link, State.MATCHED, List.of(), null)
                    : of(link, State.SKIPPED, List.of(), aboutTls ? "it decides tunnels, not requests" : null);
        }
        RuleFit fit = RuleFit.of(link.profile(), link.rule(), request, outcome.aliases());
        if (fit.matches()) {
            String inexact =
                    "only by another spelling of the path or host, which can refuse but gives no bypass or credential";
            return of(link, State.MATCHED, List.of(), fit.inexact() ? inexact : null);
        }
        boolean unknown = question.gaps().contains(Gap.HEADERS_AND_QUERY) && fit.turnsOnHeadersOrQuery();
        return unknown
                ? of(link, State.UNKNOWN, fit.mismatches(), "the log holds no headers and no query")
                : of(link, State.NO_MATCH, fit.mismatches(), null);
    }

    private static RuleLine of(ChainRule link, State state, List<Mismatch> mismatches, @Nullable String note) {
        return new RuleLine(
                link.profile().id().qualifiedName(),
                link.rule().name(),
                link.rule().location().toString(),
                names(link.rule().actions()),
                state,
                link.named(),
                mismatches,
                note);
    }

    private static List<String> names(Actions actions) {
        List<String> names = new ArrayList<>();
        add(names, "tls", actions.tls() != null);
        add(names, "bypass", actions.bypass());
        add(names, "block", actions.block() != null);
        add(names, "tool policy", actions.mcpToolPolicy() != null);
        add(
                names,
                "headers",
                !actions.setHeaders().isEmpty() || !actions.removeHeaders().isEmpty());
        add(names, "credential", actions.token() != null);
        add(names, "audit", !actions.audit().isEmpty());
        return names;
    }

    private static void add(List<String> names, String name, boolean present) {
        if (present) {
            names.add(name);
        }
    }
}
