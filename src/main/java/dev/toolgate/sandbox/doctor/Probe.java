package dev.toolgate.sandbox.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.client.Endpoint;
import dev.toolgate.net.Authority;
import dev.toolgate.proxy.http.DoctorEndpoint;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** One connection to exactly the address given. An HTTP client would choose its own, and hide who answered. */
final class Probe implements Closeable {
    private static final int MAX_REPLY = 1024 * 1024;

    /** {@link #queryGateway} sends these too, so that rules which match on headers see the same as for a real call. */
    private static final String MCP_HEADERS = """
            Content-Type: application/json\r
            Accept: application/json, text/event-stream\r
            MCP-Protocol-Version: 2025-11-25\r
            User-Agent: toolgate-doctor\r
            Connection: close\r
            """;

    private final Duration timeout;
    private Socket socket = new Socket(Proxy.NO_PROXY);

    Probe(InetSocketAddress address, Duration timeout) throws IOException {
        this.timeout = timeout;
        try {
            socket.connect(address, (int) timeout.toMillis());
            socket.setSoTimeout((int) timeout.toMillis());
        } catch (IOException e) {
            socket.close();
            throw e;
        }
    }

    /** Asks the gateway about this caller and, unless it is null, about the endpoint. */
    ProbeReply queryGateway(boolean proxied, @Nullable Endpoint endpoint) throws IOException {
        String query = endpoint == null ? "" : "?url=" + URLEncoder.encode(endpoint.url(), UTF_8);
        return send(
                "GET " + (proxied ? "http://" + DoctorEndpoint.HOST : "") + "/" + query,
                DoctorEndpoint.HOST,
                MCP_HEADERS,
                "");
    }

    ProbeReply connect(Authority authority) throws IOException {
        return send("CONNECT " + authority, authority.toString(), "", "");
    }

    ProbeReply post(String target, Authority authority, String json) throws IOException {
        String length = "Content-Length: " + json.getBytes(UTF_8).length + "\r\n";
        return send("POST " + target, authority.toString(), MCP_HEADERS + length, json);
    }

    /** Completes a TLS handshake without verifying the peer, and returns its chain for {@link TrustStores} to check. */
    List<X509Certificate> startTls(Authority authority) throws IOException {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {new DeferredTrustManager()}, null);
            SSLSocket tls = (SSLSocket) context.getSocketFactory()
                    .createSocket(socket, authority.host().text(), authority.port(), true);
            socket = tls;
            if (!authority.host().isAddress()) {
                // By itself, the JDK sends no name that lacks a dot.
                SSLParameters parameters = tls.getSSLParameters();
                parameters.setServerNames(
                        List.of(new SNIHostName(authority.host().text().getBytes(UTF_8))));
                tls.setSSLParameters(parameters);
            }
            tls.startHandshake();
            return Stream.of(tls.getSession().getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (GeneralSecurityException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private ProbeReply send(String methodAndTarget, String host, String headers, String body) throws IOException {
        String request = methodAndTarget + " HTTP/1.1\r\nHost: " + host + "\r\n" + headers + "\r\n" + body;
        socket.getOutputStream().write(request.getBytes(UTF_8));
        EmbeddedChannel decoder = new EmbeddedChannel(new HttpResponseDecoder());
        try {
            return read(decoder);
        } finally {
            decoder.finishAndReleaseAll();
        }
    }

    private ProbeReply read(EmbeddedChannel decoder) throws IOException {
        long deadline = System.nanoTime() + timeout.toNanos();
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        int status = 0;
        String decision = null;
        while (body.size() <= MAX_REPLY) {
            HttpObject part = next(decoder, deadline);
            try {
                if (part.decoderResult().isFailure()) {
                    throw new IOException("the reply is not HTTP");
                }
                if (part instanceof HttpResponse head) {
                    status = head.status().code();
                    decision = head.headers().get("X-Toolgate-Decision");
                }
                if (part instanceof HttpContent content) {
                    content.content().readBytes(body, content.content().readableBytes());
                }
                if (decision == null || part instanceof LastHttpContent) {
                    return new ProbeReply(status, decision, body.toString(UTF_8));
                }
            } finally {
                ReferenceCountUtil.release(part);
            }
        }
        throw new IOException("the reply is over " + MAX_REPLY + " bytes");
    }

    private HttpObject next(EmbeddedChannel decoder, long deadline) throws IOException {
        byte[] bytes = new byte[8192];
        while (decoder.inboundMessages().isEmpty()) {
            if (System.nanoTime() - deadline > 0) {
                throw new SocketTimeoutException("the reply came too slowly");
            }
            int count = socket.getInputStream().read(bytes);
            if (count < 0) {
                throw new EOFException("the connection was closed with no reply");
            }
            decoder.writeInbound(Unpooled.copiedBuffer(bytes, 0, count));
        }
        return decoder.readInbound();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    /**
     * Accepts any certificate, so that the later checks run even if the CA is not trusted. Used only towards the
     * gateway.
     */
    private static final class DeferredTrustManager implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String authType) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
