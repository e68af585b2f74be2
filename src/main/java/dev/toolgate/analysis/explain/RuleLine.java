package dev.toolgate.analysis.explain;

import com.google.common.base.Ascii;
import dev.toolgate.analysis.ChainRule;
import dev.toolgate.analysis.MissingInput;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.policy.RuleFit;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.match.Mismatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What became of one rule or guard.
 *
 * @param decided whether the result names this rule
 * @param mismatches for each entry of its {@code match}, the first field that failed
 */
public record RuleLine(
        String profile,
        String rule,
        String location,
        List<String> actions,
        boolean observing,
        State state,
        boolean decided,
        List<Mismatch> mismatches,
        @Nullable String note) {
    private static final String GUARD = "guard";
    private static final String INEXACT =
            "only by another spelling of the path or host, which can refuse but gives no bypass or credential";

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

    private record Finding(
            State state,
            List<Mismatch> mismatches,
            @Nullable String note) {}

    static RuleLine of(ChainRule link, SimulatedCall question, Forecast outcome) {
        Request request = question.request();
        boolean aboutTls = link.rule().actions().tls() != null;
        Finding finding;
        if (request != null && outcome.rulesRan() && link.reached() && !aboutTls) {
            finding = finding(RuleFit.of(link.profile(), link.rule(), request, outcome.aliases()), question);
        } else if (link.named()) {
            finding = new Finding(State.MATCHED, List.of(), null);
        } else {
            finding = new Finding(
                    State.SKIPPED,
                    List.of(),
                    aboutTls && outcome.rulesRan() ? "it decides tunnels, not requests" : null);
        }
        return of(
                link.profile(),
                link.rule().name(),
                link.rule().location(),
                names(link.rule().actions()),
                link.named(),
                finding);
    }

    static RuleLine of(
            SecurityProfile profile,
            TcpRule rule,
            boolean reached,
            SimulatedCall question,
            Forecast outcome,
            Decision decision) {
        boolean named = ChainRule.isByTcpRule(decision)
                && new RuleRef(profile.id().qualifiedName(), rule.name()).equals(decision.rule());
        State state =
                named || rule.matches(outcome.address(), question.destination().port())
                        ? State.MATCHED
                        : State.NO_MATCH;
        return of(
                profile,
                rule.name(),
                rule.location(),
                List.of(rule.allow() ? "tcp allow" : "tcp deny"),
                named,
                new Finding(reached || named ? state : State.SKIPPED, List.of(), null));
    }

    static RuleLine of(ToolGuard guard, SimulatedCall question, Forecast outcome, Decision decision) {
        Request request = question.request();
        RuleRef by = decision.rule();
        // The engine names a guard's parts guard, guard.tools[0] and so on.
        String part = by != null && by.profile().equals(guard.id().qualifiedName()) ? String.valueOf(by.rule()) : "";
        boolean stops = !decision.result().isForwarded() || decision.reason() == Reason.APPROVAL_REQUIRED;
        boolean named = stops && (part.equals(GUARD) || part.startsWith(GUARD + "."));
        Finding finding = request != null
                        && outcome.rulesRan()
                        && (named || decision.result().isForwarded())
                ? finding(RuleFit.of(guard, request, outcome.aliases()), question)
                : new Finding(named ? State.MATCHED : State.SKIPPED, List.of(), null);
        return of(
                guard,
                named ? part : GUARD,
                guard.location(),
                List.of(guard.id().kind().toString()),
                named,
                finding);
    }

    private static Finding finding(RuleFit fit, SimulatedCall question) {
        if (fit.matches()) {
            return new Finding(State.MATCHED, List.of(), fit.inexact() ? INEXACT : null);
        }
        return question.gaps().contains(MissingInput.HEADERS_AND_QUERY) && fit.turnsOnHeadersOrQuery()
                ? new Finding(State.UNKNOWN, fit.mismatches(), "the log holds no headers and no query")
                : new Finding(State.NO_MATCH, fit.mismatches(), null);
    }

    private static RuleLine of(
            Policy policy, String rule, Location location, List<String> actions, boolean decided, Finding finding) {
        return new RuleLine(
                policy.id().qualifiedName(),
                rule,
                location.toString(),
                actions,
                policy.annotations().observing(),
                finding.state(),
                decided,
                finding.mismatches(),
                finding.note());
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
        add(names, "callout", actions.callout() != null);
        if (actions.token() != null) {
            names.add(name(actions.token().type()));
        }
        add(names, "audit", !actions.audit().isEmpty());
        return names;
    }

    private static String name(TokenTransformation.Type type) {
        if (type instanceof TokenTransformation.OAuth2 oauth) {
            return "OAuth2 " + Ascii.toLowerCase(oauth.operation().name()).replace('_', ' ');
        }
        return type instanceof TokenTransformation.AliyunSts ? "AliyunSTS" : "credential";
    }

    private static void add(List<String> names, String name, boolean present) {
        if (present) {
            names.add(name);
        }
    }
}
