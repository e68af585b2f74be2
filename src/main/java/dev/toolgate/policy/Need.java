package dev.toolgate.policy;

import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.CalloutQuestion;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.guard.ApprovalQuestion;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that the engine cannot find out for itself. {@code T} is the answer. Equal needs have one answer. */
public sealed interface Need<T> {
    WholeBody BODY = new WholeBody();
    Marks MARKS = new Marks();

    /** What is waited for, to follow "waited for". */
    static String describe(Need<?> need) {
        if (need instanceof Addresses || need instanceof Aliases || need instanceof Sharing) {
            return "DNS";
        }
        if (need instanceof State || need instanceof Marks) {
            return "the store of rate limits, pins and marks";
        }
        if (need instanceof Approval) {
            return "the store of approvals";
        }
        if (need instanceof Callout) {
            return "a callout";
        }
        return need instanceof Credentials ? "the credential provider" : "its body to be read";
    }

    /** The addresses of a host. */
    record Addresses(Host host) implements Need<Resolution> {}

    /** Those of the names that resolve to the address. */
    record Aliases(InetAddress address, Set<Host> names) implements Need<Set<Host>> {}

    /** For each of a name's addresses, those of the other names that resolve to it too. */
    record Sharing(List<InetAddress> addresses, Set<Host> names) implements Need<Map<InetAddress, Set<Host>>> {}

    /** The request's body. One that is over the size limit need only say so by its size. */
    record WholeBody() implements Need<Body> {}

    /** What the body says. It takes time in proportion to the decoded body, so the enforcer chooses the thread. */
    record Parse(
            Headers headers,
            Body body,
            BodyLimits limits,
            @Nullable ArgumentSelection selection) implements Need<ParsedBody> {
        public ParsedBody run() {
            return McpReader.read(headers, body, limits, selection);
        }
    }

    /** What a callout's provider says. A new policy that only moves the rule does not ask it again. */
    record Callout(CalloutQuestion question, int ordinal) implements Need<CalloutAnswer> {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Callout that && question.equals(that.question);
        }

        @Override
        public int hashCode() {
            return question.hashCode();
        }
    }

    /** That the caller's policy has the marks that other processes have left. False if their store failed. */
    record Marks() implements Need<Boolean> {}
    /** A person's yes. Anything else ends the call, so it is no answer. A new policy does not ask again. */
    record Approval(ApprovalQuestion question) implements Need<Decision.Approval> {
        /** The answer in a forecast, which asks nobody. */
        public static final Decision.Approval ASSUMED = new Decision.Approval("", null);

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Approval that && question.binding().equals(that.question.binding());
        }

        @Override
        public int hashCode() {
            return question.binding().hashCode();
        }
    }

    /** Rate limits and pins. */
    record State(Set<StateKey> keys) implements Need<StateView> {}

    /** What the credential provider hands out. */
    record Credentials(Set<ProviderQuery> queries) implements Need<Map<ProviderQuery, Token>> {}
}
