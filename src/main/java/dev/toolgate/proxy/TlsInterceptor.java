package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.io.EOFException;

/** Ends a caller's TLS at the gateway, with a certificate from its CA, and serves the requests inside. */
final class TlsInterceptor extends ApplicationProtocolNegotiationHandler {
    private final ClientConnection caller;
    private final Authority destination;
    private final DecisionRecorder recorder;

    private TlsInterceptor(ClientConnection caller, Authority destination) {
        super(ApplicationProtocolNames.HTTP_1_1);
        this.caller = caller;
        this.destination = destination;
        this.recorder = new DecisionRecorder(caller, DecisionRecord.Kind.TUNNEL);
        recorder.destination(destination);
    }

    /** The caller's hello must be waiting in its {@link InboundBuffer}. */
    static void start(ClientConnection caller, Route route) {
        TlsInterceptor interceptor = new TlsInterceptor(caller, route.authority());
        LoopContext loop = caller.loop();
        Futures.then(
                Futures.on(
                        loop.executor(),
                        loop.settings().serverTls().forHost(route.authority().host())),
                interceptor::handshake,
                refusal -> interceptor.close(refusal.decision()));
        caller.watch(
                Revocations.check(caller, route, interceptor.recorder, Revocations.toInspection(), interceptor::close));
    }

    private void handshake(SslContext context) {
        Channel channel = caller.channel();
        if (channel.isActive()) {
            SslHandler tls = context.newHandler(channel.alloc());
            tls.setHandshakeTimeoutMillis(caller.loop().limits().headTimeout().toMillis());
            channel.pipeline().addLast(tls, this);
            InboundBuffer.release(channel);
        }
    }

    @Override
    protected void configurePipeline(ChannelHandlerContext context, String protocol) {
        caller.serve(TunnelTarget.tls(destination), protocol.equals(ApplicationProtocolNames.HTTP_2));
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
        close(Decision.failure(
                Reason.CALLER_TLS_FAILED,
                400,
                "TLS with the caller failed; does it trust the gateway's CA? " + RejectedException.rootMessage(cause)));
    }

    private void close(Decision decision) {
        recorder.record(decision, 0);
        caller.channel().close();
    }
}
