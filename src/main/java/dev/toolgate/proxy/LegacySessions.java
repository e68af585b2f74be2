package dev.toolgate.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.LocalReply;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * The open streams of the 2024 HTTP+SSE transport. Its clients ignore the reply to a POST and wait on the stream, which
 * is another connection and may be on another loop.
 */
final class LegacySessions {
    private static final LocalReply ACCEPTED = LocalReply.text(202, "");

    private record Endpoint(InetAddress caller, String scheme, Authority authority, String target) {
        Endpoint(ClientConnection caller, Request post) {
            this(caller.address(), post.scheme(), post.authority(), post.target());
        }
    }

    private final Map<Endpoint, Consumer<byte[]>> streams = new ConcurrentHashMap<>();

    /** Sends the denials of such posts to {@code stream}, on its caller's loop. Returns what ends that. */
    Runnable open(ClientConnection caller, Request post, Consumer<byte[]> stream) {
        Endpoint endpoint = new Endpoint(caller, post);
        Consumer<byte[]> onItsLoop = message -> caller.loop().executor().execute(() -> stream.accept(message));
        streams.put(endpoint, onItsLoop);
        return () -> streams.remove(endpoint, onItsLoop);
    }

    /** Puts a JSON-RPC denial on the call's stream, if it has one, and returns what the POST itself then gets. */
    Decision divert(PendingRequest call, Decision denial) {
        LocalReply answer = denial.answer();
        Consumer<byte[]> stream = streams.get(new Endpoint(call.caller(), call.request()));
        if (stream == null || answer == null || !answer.isJsonRpcReply()) {
            return denial;
        }
        stream.accept(answer.body().getBytes(UTF_8));
        return denial.answered(ACCEPTED);
    }
}
