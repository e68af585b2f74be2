package dev.toolgate.proxy;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.DecisionRecord;
import dev.toolgate.policy.Reason;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Channels;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.Holding;
import dev.toolgate.proxy.wire.Refusal;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import java.io.EOFException;

/** Ends a caller's TLS at the gateway, with a certificate from its CA, and serves the requests inside. */
final class Inspection extends ApplicationProtocolNegotiationHandler {
    private final Caller caller;
    private final Authority destination;
    private final Trace trace;

    private Inspection(Caller caller, Authority destination) {
        super(ApplicationProtocolNames.HTTP_1_1);
        this.caller = caller;
        this.destination = destination;
        this.trace = new Trace(caller, DecisionRecord.Kind.TUNNEL);
        trace.destination(destination);
    }

    /** The caller's hello must be waiting in its {@link Holding}. */
    static void start(Caller caller, Route route) {
        Inspection inspection = new Inspection(caller, route.authority());
        Loop loop = caller.loop();
        Futures.then(
                Futures.on(
                        loop.executor(),
                        loop.settings().serverTls().forHost(route.authority().host())),
                inspection::handshake,
                refusal -> inspection.close(refusal.decision()));
        caller.watch(Revocations.check(caller, route, inspection.trace, Revocations.toInspection(), inspection::close));
    }

    private void handshake(SslContext context) {
        Channel channel = caller.channel();
        if (channel.isActive()) {
            SslHandler tls = context.newHandler(channel.alloc());
            tls.setHandshakeTimeoutMillis(caller.loop().limits().headTimeout().toMillis());
            channel.pipeline().addLast(tls, this);
            Holding.release(channel);
        }
    }

    @Override
    protected void configurePipeline(ChannelHandlerContext context, String protocol) {
        caller.serve(Site.tls(destination), protocol.equals(ApplicationProtocolNames.HTTP_2));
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
                "TLS with the caller failed; does it trust the gateway's CA? " + Refusal.rootMessage(cause)));
    }

    private void close(Decision decision) {
        trace.record(decision, 0);
        caller.channel().close();
    }
}
