package dev.toolgate.analysis;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A call to put to the engine.
 *
 * @param tls whether it begins with a TLS handshake
 * @param request null for a tunnel whose content is not known to be HTTP
 * @param addresses what names resolve to, as far as that is known; nothing here asks DNS
 * @param gaps what is missing from it, rather than absent from the call
 */
public record SimulatedCall(
        SimulatedCaller caller,
        Authority destination,
        boolean tls,
        @Nullable Request request,
        Body body,
        Map<Host, List<InetAddress>> addresses,
        Set<MissingInput> gaps) {
    public SimulatedCall from(SimulatedCaller other) {
        return new SimulatedCall(other, destination, tls, request, body, addresses, gaps);
    }

    public SimulatedCall withoutTls() {
        return new SimulatedCall(caller, destination, false, request, body, addresses, gaps);
    }

    /** Without the query, whose values may be credentials. */
    @Override
    public String toString() {
        if (request == null) {
            return "a tunnel to " + destination;
        }
        Url url = new Url(request.scheme(), destination, request.path());
        return request.method() + " " + url.scheme() + "://" + url.host() + WireText.toText(url.target());
    }
}
