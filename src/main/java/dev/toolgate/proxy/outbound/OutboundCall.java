package dev.toolgate.proxy.outbound;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.proxy.http.OriginRequest;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.OriginStream;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.ByteArrayOutputStream;
import java.net.URI;
import java.util.Base64;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One request of the gateway's own, from its start to its reply, failure or timeout. */
final class OutboundCall implements HttpStream.Listener {
    private final Outbound.Client client;

    private final OutboundHttp.Request request;
    private final Deadline deadline;
    private final CompletableFuture<OutboundHttp.Outcome> outcome = new CompletableFuture<>();
    private final ByteArrayOutputStream reply = new ByteArrayOutputStream();
    private @Nullable OriginStream stream;
    private int status;

    OutboundCall(OutboundHttp.Request request, Outbound.Client client, EventLoop loop) {
        this.client = client;
        this.request = request;
        this.deadline = new Deadline(loop);
        outcome.exceptionally(cancelled -> {
            loop.execute(this::letGo);
            return null;
        });
    }

    /** Cancelling it gives the request up. */
    CompletableFuture<OutboundHttp.Outcome> outcome() {
        return outcome;
    }

    /** Starts the clock, and says where the request goes. */
    Authority begin() {
        deadline.set(
                request.timeout(),
                () -> end(new OutboundHttp.Failure(
                        "no reply within " + request.timeout().toMillis() + " ms", false)));
        return Authority.parse(
                host(), Urls.usualPort(Ascii.toLowerCase(request.url().getScheme())));
    }

    OriginPool.Protocol protocol() {
        return Ascii.equalsIgnoreCase(request.url().getScheme(), "https") ? client.secure() : client.plain();
    }

    void run(OriginStream opened, Authority to, @Nullable UpstreamProxy proxy) {
        if (outcome.isDone()) {
            opened.close();
            return;
        }
        stream = opened;
        byte[] body = request.body().getBytes(UTF_8);
        opened.listen(this);
        opened.send(head(to, proxy, body.length), false);
        opened.send(new DefaultLastHttpContent(Unpooled.wrappedBuffer(body)));
        opened.flush();
    }

    private HttpRequest head(Authority to, @Nullable UpstreamProxy proxy, int length) {
        URI url = URI.create(request.url().toASCIIString());
        HttpHeaders headers = new DefaultHttpHeaders()
                .set(HttpHeaderNames.HOST, host())
                .setInt(HttpHeaderNames.CONTENT_LENGTH, length);
        request.headers().forEach(header -> headers.add(header.name(), header.value()));
        if (!headers.contains(HttpHeaderNames.USER_AGENT)) {
            headers.set(HttpHeaderNames.USER_AGENT, "toolgate");
        }
        if (url.getUserInfo() != null && !headers.contains(HttpHeaderNames.AUTHORIZATION)) {
            headers.set(
                    HttpHeaderNames.AUTHORIZATION,
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(url.getUserInfo().getBytes(UTF_8)));
        }
        String target = Urls.target(url);
        return OriginRequest.head(HttpMethod.valueOf(request.method()), target, headers, to, proxy, protocol());
    }

    private String host() {
        String authority = request.url().getRawAuthority();
        return authority.substring(authority.lastIndexOf('@') + 1);
    }

    @Override
    public void head(HttpMessage head, boolean end) {
        status = ((HttpResponse) head).status().code();
        if (end) {
            replied();
        }
    }

    @Override
    public void content(HttpContent content) {
        reply.writeBytes(ByteBufUtil.getBytes(content.content()));
        content.release();
        if (content instanceof LastHttpContent || reply.size() > client.maxReply()) {
            replied();
        }
    }

    private void replied() {
        end(new OutboundHttp.Reply(status, reply.toString(UTF_8)));
    }

    @Override
    public void onError(RejectedException cause) {
        Decision decision = cause.denial().decision();
        end(new OutboundHttp.Failure(String.valueOf(decision.detail()), decision.result() == Result.BLOCKED));
    }

    private void end(OutboundHttp.Outcome end) {
        if (!outcome.isDone()) {
            letGo();
            outcome.complete(end);
        }
    }

    private void letGo() {
        deadline.cancel();
        if (stream != null) {
            stream.close();
            stream = null;
        }
    }
}
