package dev.toolgate.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Joiner;
import dev.toolgate.admin.console.Console;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Answers the first request of a connection and closes it, so a client that never reads holds one reply at most. */
final class AdminHandler extends SimpleChannelInboundHandler<HttpRequest> {
    private static final Logger LOG = LoggerFactory.getLogger(AdminHandler.class);

    private final Supplier<Optional<String>> whyNotReady;
    private final Metrics metrics;
    private final AdminAccess access;
    private final Console console;
    private final Executor consoleThread;
    private boolean answered;

    AdminHandler(
            Supplier<Optional<String>> whyNotReady,
            Metrics metrics,
            AdminAccess access,
            Console console,
            Executor consoleThread) {
        this.consoleThread = consoleThread;
        this.access = access;
        this.whyNotReady = whyNotReady;
        this.metrics = metrics;
        this.console = console;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) throws Exception {
        if (message instanceof HttpRequest && !answered) {
            super.channelRead(context, message);
        } else {
            ReferenceCountUtil.release(message);
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
        answered = true;
        if (request.decoderResult().isSuccess() && asksForConsoleData(request)) {
            // Unread, the end of the client's input cannot close the connection before its answer.
            context.channel().config().setAutoRead(false);
            consoleThread.execute(() -> reply(context, request));
        } else {
            reply(context, request);
        }
    }

    /** Its cost grows with the cluster, and the probes must not wait for it. */
    private boolean asksForConsoleData(HttpRequest request) {
        String path = path(request);
        return Console.serves(path) && !Console.isStatic(path) && isAdmitted(request);
    }

    private boolean isAdmitted(HttpRequest request) {
        return access.admits(path(request), request.headers().get(HttpHeaderNames.AUTHORIZATION, ""));
    }

    private static String path(HttpRequest request) {
        return new QueryStringDecoder(request.uri()).rawPath();
    }

    private void reply(ChannelHandlerContext context, HttpRequest request) {
        try {
            if (context.channel().isActive()) {
                context.writeAndFlush(answer(request)).addListener(ChannelFutureListener.CLOSE);
            }
        } catch (IOException | RuntimeException e) {
            exceptionCaught(context, e);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            LOG.error("An admin request failed", cause);
        }
        context.close();
    }

    private FullHttpResponse answer(HttpRequest request) throws IOException {
        if (request.decoderResult().cause() instanceof TooLongHttpLineException) {
            return text(HttpResponseStatus.REQUEST_URI_TOO_LONG, "the URL is too long");
        }
        if (request.decoderResult().cause() instanceof TooLongHttpHeaderException) {
            return text(HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "the headers are too long");
        }
        if (request.decoderResult().isFailure()) {
            return text(HttpResponseStatus.BAD_REQUEST, "not an HTTP request");
        }
        String path = path(request);
        if (!isAdmitted(request)) {
            FullHttpResponse response =
                    text(HttpResponseStatus.UNAUTHORIZED, "send the token of --admin-token-file as a bearer token");
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer realm=\"toolgate\"");
            return response;
        }
        List<HttpMethod> methods =
                Console.takesPost(path) ? List.of(HttpMethod.POST) : List.of(HttpMethod.GET, HttpMethod.HEAD);
        if (!methods.contains(request.method())) {
            FullHttpResponse response = text(HttpResponseStatus.METHOD_NOT_ALLOWED, "use " + methods.get(0));
            response.headers().set(HttpHeaderNames.ALLOW, Joiner.on(", ").join(methods));
            return response;
        }
        if (Console.serves(path)) {
            return console.answer(request);
        }
        Set<String> dead = metrics.workers().dead();
        if (!dead.isEmpty() && (path.equals("/healthz") || path.equals("/readyz"))) {
            return text(HttpResponseStatus.SERVICE_UNAVAILABLE, "a worker has died: " + String.join(", ", dead));
        }
        return switch (path) {
            case "/healthz" -> text(HttpResponseStatus.OK, "ok");
            case "/readyz" ->
                whyNotReady
                        .get()
                        .map(why -> text(HttpResponseStatus.SERVICE_UNAVAILABLE, "not ready: " + why))
                        .orElseGet(() -> text(HttpResponseStatus.OK, "ready"));
            case "/metrics" -> response(HttpResponseStatus.OK, Metrics.CONTENT_TYPE, metrics.scrape());
            default ->
                text(HttpResponseStatus.NOT_FOUND, "this listener serves /healthz, /readyz, /metrics and /console/");
        };
    }

    private static FullHttpResponse text(HttpResponseStatus status, String line) {
        return response(status, "text/plain; charset=utf-8", (line + "\n").getBytes(UTF_8));
    }

    private static FullHttpResponse response(HttpResponseStatus status, String contentType, byte[] body) {
        FullHttpResponse response =
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body));
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, contentType)
                .setInt(HttpHeaderNames.CONTENT_LENGTH, body.length)
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        return response;
    }
}
