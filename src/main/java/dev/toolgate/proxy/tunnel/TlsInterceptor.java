package dev.toolgate.proxy.tunnel;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.http.Exchange;
import dev.toolgate.proxy.http.TunnelTarget;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.InboundBuffer;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.io.EOFException;
import java.util.concurrent.CompletableFuture;

/** Ends a caller's TLS at the gateway, with a certificate from its CA, and serves the requests inside. */
final class TlsInterceptor extends ApplicationProtocolNegotiationHandler {
    private final ClientConnection caller;
    private final Authority destination;
    private final DecisionRecorder recorder;

    private TlsInterceptor(ClientConnection caller, Authority destination) {
        super(ApplicationProtocolNames.HTTP_1_1);
        this.caller = caller;
        this.destination = destination;
        this.recorder = caller.newRecorder(DecisionRecord.Kind.TUNNEL);
        recorder.destination(destination);
    }

    /** The caller's hello must be waiting in its {@link InboundBuffer}. */
    static void start(ClientConnection caller, Message.Tunnel tunnel, Known known) {
        TlsInterceptor interceptor = new TlsInterceptor(caller, tunnel.authority());
        CompletableFuture<SslContext> context =
                caller.loop().settings().serverTls().forHost(tunnel.authority().host(), caller.worker());
        if (!context.isDone()) {
            InboundBuffer.onEnd(
                    caller.channel(),
                    () -> context.completeExceptionally(new RejectedException(failure("it hung up"))));
        }
        Futures.then(
                Futures.on(caller.executor(), context),
                interceptor::handshake,
                refusal -> interceptor.close(refusal.denial()));
        caller.watch(caller.enforcer().recheckInspected(caller, tunnel, known, interceptor::close));
    }

    private void handshake(SslContext context) {
        Channel channel = caller.channel();
        if (channel.isActive()) {
            SslHandler tls = context.newHandler(channel.alloc());
            tls.setHandshakeTimeoutMillis(caller.limits().headTimeout().toMillis());
            channel.pipeline().addLast(tls, this);
            InboundBuffer.release(channel);
        }
    }

    @Override
    protected void configurePipeline(ChannelHandlerContext context, String protocol) {
        Exchange.serve(caller, TunnelTarget.tls(destination), protocol.equals(ApplicationProtocolNames.HTTP_2));
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) throws Exception {
        if (event instanceof SslHandshakeCompletionEvent handshake && !handshake.isSuccess()) {
            exceptionCaught(context, handshake.cause());
        } else if (Channels.endsInput(event)) {
            exceptionCaught(context, new EOFException("it hung up"));
        } else {
            super.userEventTriggered(context, event);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(failure(RejectedException.rootMessage(cause)));
    }

    private static Verdict.Deny failure(String why) {
        return Verdict.Deny.failed(
                Reason.CALLER_TLS_FAILED, 400, "TLS with the caller failed; does it trust the gateway's CA? " + why);
    }

    private void close(Verdict.Deny denial) {
        recorder.record(denial, 0);
        caller.channel().close();
    }
}
