package dev.toolgate.enforce;

import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.CalloutQuestion;
import java.util.concurrent.CompletableFuture;

/** Puts the engine's questions to the providers of callouts. */
public interface CalloutSource {
    /** For a gateway that has no providers. */
    CalloutSource NONE = (question, ordinal) ->
            CompletableFuture.completedFuture(new CalloutAnswer.Failed("the gateway has no such provider (--callout)"));

    /** It reads the question's body on this thread, and waits for nothing. A failure is an answer too. */
    CompletableFuture<CalloutAnswer> ask(CalloutQuestion question, int ordinal);
}
