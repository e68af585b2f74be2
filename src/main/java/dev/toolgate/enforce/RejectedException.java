package dev.toolgate.enforce;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.base.Throwables;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import java.util.concurrent.CompletionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a request or tunnel with a denial. It is an ordinary outcome, so it has no stack trace. */
public final class RejectedException extends Exception {
    private static final Logger LOG = LoggerFactory.getLogger(RejectedException.class);
    private static final CharMatcher STARTS_QUOTATION = CharMatcher.anyOf(":'\"");

    private final Verdict.Deny denial;

    public RejectedException(Verdict.Deny denial) {
        super(denial.decision().detail(), null, false, false);
        this.denial = denial;
    }

    public static RejectedException blocked(Reason reason, int status, String detail) {
        return new RejectedException(Verdict.Deny.blocked(reason, status, detail));
    }

    public static RejectedException failed(Reason reason, int status, String detail) {
        return new RejectedException(Verdict.Deny.failed(reason, status, detail));
    }

    public static RejectedException badRequest(String detail) {
        return blocked(Reason.BAD_REQUEST, 400, detail);
    }

    public static RejectedException hungUp() {
        return failed(Reason.CALLER_HUNG_UP, 400, "the caller hung up");
    }

    /** Anything unforeseen refuses too: the gateway fails closed. */
    public static RejectedException of(Throwable cause) {
        if ((cause instanceof CompletionException ? cause.getCause() : cause) instanceof RejectedException refusal) {
            return refusal;
        }
        LOG.error("refusing traffic after an internal error", cause);
        return failed(Reason.INTERNAL_ERROR, 500, "the gateway failed; its own log has the cause");
    }

    /** What the innermost exception says. */
    public static String rootMessage(Throwable cause) {
        Throwable root = Throwables.getRootCause(cause);
        return requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    }

    /** A parser's complaint without the input that it goes on to quote, which may hold a credential. */
    public static String complaint(Throwable cause) {
        String message = requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
        int quotation = STARTS_QUOTATION.indexIn(message);
        return (quotation < 0 ? message : message.substring(0, quotation)).strip();
    }

    public Verdict.Deny denial() {
        return denial;
    }

    public Reason reason() {
        return denial.decision().reason();
    }
}
