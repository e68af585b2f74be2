package dev.toolgate.approval;

import com.google.common.base.Ascii;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * One call that was put to a person.
 *
 * @param id random, so that it never comes to mean another call
 * @param caller a digest of who called
 * @param binding a digest of the caller and the call, which only an identical retry shares
 * @param rule the guard and its entry
 */
public record Approval(
        String id,
        Instant created,
        Instant expires,
        String namespace,
        String pod,
        String podUid,
        String caller,
        String binding,
        String server,
        String tool,
        String arguments,
        String rest,
        String rule,
        Standing standing) {

    public enum State {
        PENDING,
        APPROVED,
        DENIED;

        @Override
        public String toString() {
            return Ascii.toLowerCase(name());
        }
    }

    /**
     * The part that changes.
     *
     * @param holder names the one request that may spend it: the first, or its latest retry
     * @param by who decided
     */
    public record Standing(
            String holder, State state, @Nullable String by) {}

    /** For {@code --output json} and the console. */
    public ObjectNode json() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("id", id)
                .put("state", standing.state().toString())
                .put("created", created.toString())
                .put("expires", expires.toString())
                .put("namespace", namespace)
                .put("pod", pod)
                .put("server", server)
                .put("tool", tool)
                .put("arguments", arguments)
                .put("rule", rule);
        if (!rest.isEmpty()) {
            json.put("rest", rest);
        }
        return standing.by() == null ? json : json.put("decidedBy", standing.by());
    }
}
