package dev.toolgate.policy;

import com.google.common.base.Preconditions;
import dev.toolgate.mcp.McpReader;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.Decision;
import org.jspecify.annotations.Nullable;

/** All that policy says of a request, settled but for what is made of its body. Immutable. */
public final class Evaluation {
    private final HeadVerdict enforced;
    private final @Nullable HeadVerdict observed;
    private final Headers headers;
    private final EngineOptions options;

    /** {@code observed} is what would hold if the policies in observe mode were enforced. */
    Evaluation(HeadVerdict enforced, @Nullable HeadVerdict observed, Headers headers, EngineOptions options) {
        this.enforced = enforced;
        this.observed = observed;
        this.headers = headers;
        this.options = options;
    }

    /** Whether the whole body must be read before any byte of the request is forwarded. */
    public boolean needsBody() {
        return enforced.needsBody()
                || (observed != null
                        && observed.needsBody()
                        && enforced.ending().forwards());
    }

    /** As {@link #decide(Body, Ledger)}, as if no pinned tool had changed and no call had been made. */
    public Decision decide(Body body) {
        return decide(body, null);
    }

    /** The decision, but for its {@link CredentialPlan}. It reads {@code body} only if {@link #needsBody}. */
    public Decision decide(Body body, @Nullable Ledger ledger) {
        return judge(
                needsBody() ? McpReader.read(headers, body, options.bodyLimits(), null) : new ParsedBody.Empty(),
                body,
                ledger);
    }

    /** The decision for a needed body that passed the size limit. It forwards if the body was only to be observed. */
    public Decision tooLarge() {
        Preconditions.checkState(needsBody(), "only a body that is judged has a size limit");
        return judge(new ParsedBody.TooLarge(options.bodyLimits().maxBytes()), Body.EMPTY, null);
    }

    private Decision judge(ParsedBody parsed, Body body, @Nullable Ledger ledger) {
        Decision decision = enforced.decide(parsed, body, headers, options, ledger);
        return observed == null || !decision.forwards()
                ? decision
                : decision.observed(observed.decide(parsed, body, headers, options, ledger));
    }
}
