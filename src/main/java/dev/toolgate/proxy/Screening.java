package dev.toolgate.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.ListFilter;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.ListPolicy;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the guards make of each message in one reply. Messages come one at a time, though not on one thread. */
final class Screening {
    private static final int MAX_ENDPOINT = 8192;

    /**
     * @param replacement null if the message goes on as it is
     * @param news for the decision log
     * @param failure set if neither the message nor a replacement can go on
     */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Outcome(
            byte @Nullable [] replacement,
            List<Decision> news,
            @Nullable Decision failure) {}

    /** A message that has yet to be decoded. */
    interface Message {
        byte[] read() throws UnfilterableException;
    }

    private final PendingRequest call;
    private final Destination destination;
    private final Set<Host> aliases;
    private @Nullable Request endpoint;

    Screening(PendingRequest call, Destination destination) {
        this.call = call;
        this.destination = destination;
        this.aliases = destination.aliases();
    }

    /** A stream that the client opens for itself may turn out to carry the replies of any endpoint on its host. */
    static ReplyMode replyMode(CallerPolicy policy, Request request, Set<Host> aliases) {
        ReplyMode ofHost = policy.replyMode(request.authority().host(), aliases);
        if (ofHost == ReplyMode.NONE || opensStream(request)) {
            return ofHost;
        }
        ListPolicy listings = policy.listings(request, aliases);
        return listings == null ? ReplyMode.NONE : listings.filters() ? ReplyMode.FILTER : ReplyMode.WATCH;
    }

    static boolean opensStream(Request request) {
        return request.method().equals("GET")
                && GuardedHeaders.namesEvents(request.headers().all("accept"));
    }

    /** Of a reply that is looked at only because it might name an endpoint, nothing but an event stream is. */
    boolean applies(HttpResponse head) {
        return !opensStream(call.request())
                || listings() != null
                || GuardedHeaders.namesEvents(head.headers().getAll(HttpHeaderNames.CONTENT_TYPE));
    }

    static Decision failure(UnfilterableException cause) {
        return Decision.failure(
                Reason.UNFILTERABLE_REPLY, 502, "the server's reply cannot be filtered: " + cause.getMessage());
    }

    /** Judges by the policy of this moment, however old the stream is. */
    Outcome screen(Message message) {
        ListPolicy listings = listings();
        List<Decision> news = new ArrayList<>();
        if (listings == null) {
            // A policy that now refuses the request has no listings either, and that must not show the whole list.
            Decision now = Revocations.toReply(call.request()).of(call.caller().policy(), destination);
            return new Outcome(null, news, now == null ? null : Revocations.revoked(now));
        }
        try {
            byte[] shown = ListFilter.filter(
                    message.read(), listings.view(call.caller().loop().ledger(), news::add));
            return new Outcome(listings.filters() ? shown : null, news, null);
        } catch (UnfilterableException e) {
            Decision failure = failure(e);
            String id = e.id();
            if (!listings.filters() || id == null) {
                return new Outcome(null, news, listings.filters() ? failure : null);
            }
            news.add(failure);
            return new Outcome(
                    JsonRpc.error(id, "toolgate: " + failure.detail()).getBytes(UTF_8), news, null);
        }
    }

    private @Nullable ListPolicy listings() {
        CallerPolicy policy = call.caller().policy();
        Request request = call.request();
        ListPolicy ofEndpoint = endpoint == null
                ? null
                : policy.listings(endpoint, endpoint.authority().equals(request.authority()) ? aliases : Set.of());
        ListPolicy own = policy.listings(request, aliases);
        if (ofEndpoint == null || own == null) {
            return own == null ? ofEndpoint : own;
        }
        // The server chooses the endpoint, so naming one never frees a stream from its own guards.
        return own.filters() && !ofEndpoint.filters() ? own.under(ofEndpoint) : ofEndpoint.under(own);
    }

    /** From now on, lists are those of the URL that an {@code endpoint} event names. Returns a post to it. */
    Request follow(String reference) throws UnfilterableException {
        if (reference.length() > MAX_ENDPOINT) {
            throw new UnfilterableException("its endpoint event is over " + MAX_ENDPOINT + " characters");
        }
        Request stream = call.request();
        try {
            // URI.resolve follows RFC 2396, where a bare query loses the last segment of the path.
            URI named = new URI(reference.startsWith("?") ? stream.path() + reference : reference);
            URI url = URI.create(new URI(stream.scheme() + "://" + stream.authority() + stream.path())
                    .resolve(named)
                    .toASCIIString());
            String scheme = Ascii.toLowerCase(url.getScheme());
            if (url.getRawAuthority() != null && scheme.matches("https?")) {
                endpoint = new Request(
                        "POST",
                        scheme,
                        Authority.parse(url.getRawAuthority(), Urls.usualPort(scheme)),
                        Urls.target(url),
                        stream.headers());
                return endpoint;
            }
        } catch (URISyntaxException | IllegalArgumentException e) {
            // Its message quotes the URL, which holds the session's id.
        }
        throw new UnfilterableException("its endpoint event does not name an HTTP URL");
    }
}
