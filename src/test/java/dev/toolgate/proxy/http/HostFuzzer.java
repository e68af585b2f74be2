package dev.toolgate.proxy.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.input.Request;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;

/**
 * A target of {@code scripts/fuzz}: a URL is refused, or rules see the host that the origin will read in {@code Host},
 * in one spelling. It only parses, and opens no socket.
 */
public final class HostFuzzer {
    private HostFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) throws URISyntaxException, UnknownHostException {
        HttpRequest head;
        try {
            head = new DefaultHttpRequest(
                    HttpVersion.HTTP_1_1, HttpMethod.GET, "http://" + new String(bytes, ISO_8859_1));
        } catch (IllegalArgumentException refusedByNetty) {
            return;
        }
        Request request;
        try {
            request = Requests.proxied(head, true);
        } catch (RejectedException refusal) {
            assertThat(refusal.denial().denial().status()).isEqualTo(400);
            return;
        }
        Authority judged = request.authority();
        assertThat(Authority.parse(judged.toString())).isEqualTo(judged);
        assertThat(judged.port()).isBetween(1, 65_535);
        assertThat(request.target()).startsWith("/").doesNotContain(" ", "\r", "\n", "\0");

        // The JDK takes some valid names, such as those with an underscore, for something other than a host.
        URI sent = new URI("http://" + head.headers().get("host"));
        assertThat(sent.getRawUserInfo()).isNull();
        if (sent.getHost() != null) {
            assertThat(sent.getPort() < 0 ? 80 : sent.getPort()).isEqualTo(judged.port());
            agrees(judged.host(), CharMatcher.is('.').trimTrailingFrom(sent.getHost()));
        }
    }

    private static void agrees(Host judged, String sent) throws UnknownHostException {
        if (sent.startsWith("[")) {
            // What is in brackets is parsed, and never looked up.
            assertThat(judged.address()).isEqualTo(InetAddress.getByName(sent));
        } else {
            assertThat(judged.text()).isEqualTo(Ascii.toLowerCase(sent));
            assertThat(judged.isAddress()).isEqualTo(sent.matches("[0-9.]+"));
        }
    }
}
