package dev.toolgate.proxy.client;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The open streams of the 2024 HTTP+SSE transport. Its clients ignore the reply to a POST and wait on the stream, which
 * is another connection and may be on another loop.
 */
public final class LegacySessions {

    private record Endpoint(InetAddress caller, String scheme, Authority authority, String target) {
        Endpoint(MeteredCaller caller, Request post) {
            this(caller.address(), post.scheme(), post.authority(), post.target());
        }
    }

    private final Map<Endpoint, Consumer<byte[]>> streams = new ConcurrentHashMap<>();

    /** Sends the denials of such posts to {@code stream}, on its caller's loop. Returns what ends that. */
    public Runnable open(MeteredCaller caller, Request post, Consumer<byte[]> stream) {
        Endpoint endpoint = new Endpoint(caller, post);
        Consumer<byte[]> onItsLoop = message -> caller.executor().execute(() -> stream.accept(message));
        streams.put(endpoint, onItsLoop);
        return () -> streams.remove(endpoint, onItsLoop);
    }

    /** The stream that waits for the answer to that POST, if there is one. */
    public @Nullable Consumer<byte[]> streamOf(MeteredCaller caller, Request post) {
        return streams.get(new Endpoint(caller, post));
    }
}
