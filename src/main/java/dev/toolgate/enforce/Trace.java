package dev.toolgate.enforce;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import java.util.function.UnaryOperator;

/** Follows one request or tunnel for a tracing system. It only looks, and never blocks. Any thread may call it. */
public interface Trace {
    /** The head, before any rule has changed it. */
    void request(Request request);

    /**
     * The body, if policy reads it. This is called on the thread that parsed it, which may spend as long again.
     *
     * @param withIssued adds to a scanner what the credential provider has handed out for the caller
     */
    void body(Need.Parse body, ParsedBody.Message parsed, UnaryOperator<SecretScanner> withIssued);

    /** The record of the request or tunnel itself. */
    void end(DecisionRecord record, Verdict verdict);

    /** A further record about it, such as its revocation. It may come before or after the end. */
    void note(DecisionRecord record);
}
