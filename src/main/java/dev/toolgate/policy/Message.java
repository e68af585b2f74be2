package dev.toolgate.policy;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.PendingCallout;
import dev.toolgate.policy.input.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Something that a caller does, as it is put to the {@link Engine}. */
public sealed interface Message {
    Authority authority();

    /** A tunnel before its first bytes, which may still give a name. Only the caller and the address can be judged. */
    record Connect(Authority authority) implements Message {}

    /** A question to DNS about a full name. */
    record Lookup(Host name) implements Message {
        @Override
        public Authority authority() {
            return new Authority(name, 53);
        }
    }

    /** A tunnel that carries TLS, or else bytes that are neither TLS nor HTTP. */
    record Tunnel(Authority authority, boolean tls) implements Message {}

    /** An HTTP request. {@code inTunnel} is false for a whole URL, for which the gateway would open any TLS itself. */
    record Http(Request request, boolean inTunnel) implements Message {
        @Override
        public Authority authority() {
            return request.authority();
        }
    }

    /**
     * The origin's reply, for the callouts that its request reached.
     *
     * @param body as much as was held of it
     * @param cut why that is not the whole body; null if it is
     */
    record Reply(
            Request request,
            List<PendingCallout> callouts,
            int status,
            Headers headers,
            Body body,
            @Nullable String cut)
            implements Message {
        @Override
        public Authority authority() {
            return request.authority();
        }
    }

    /**
     * A request that an earlier policy let through, and that is still under way.
     *
     * @param uploading whether only a part of its body has been sent
     * @param unfilteredEvents whether its reply is an event stream that is passed on as it comes
     */
    record Streaming(Request request, boolean uploading, boolean unfilteredEvents) implements Message {
        @Override
        public Authority authority() {
            return request.authority();
        }
    }
}
