package dev.toolgate.proxy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.approval.Approvals;
import dev.toolgate.enforce.CalloutSource;
import dev.toolgate.enforce.CredentialSource;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.os.FileLimit;
import dev.toolgate.os.SharedPort;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.client.LegacySessions;
import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.proxy.dns.DnsHandler;
import dev.toolgate.proxy.dns.DnsResponder;
import dev.toolgate.proxy.dns.StandIns;
import dev.toolgate.proxy.http.Exchange;
import dev.toolgate.proxy.http.LocalReplyWriter;
import dev.toolgate.proxy.limit.Quota;
import dev.toolgate.proxy.limit.Quotas;
import dev.toolgate.proxy.limit.Workers;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.StdioOrigins;
import dev.toolgate.proxy.tunnel.Connect;
import dev.toolgate.proxy.tunnel.Tunnel;
import dev.toolgate.proxy.wire.Http1Caller;
import dev.toolgate.proxy.wire.InboundBuffer;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Signal;
import dev.toolgate.proxy.wire.Transport;
import dev.toolgate.state.StateStore;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.ChannelGroupFuture;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running proxy: its event loops, its listeners, and the callers' connections. */
public final class Gateway implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Gateway.class);

    /** How long a connection that came during a drain has to begin its request, before it counts as idle. */
    private static final Duration LATE_CONNECTION_GRACE = Duration.ofSeconds(1);

    private final Transport transport = Transport.best();
    private final EventLoopGroup group = new MultiThreadIoEventLoopGroup(
            Runtime.getRuntime().availableProcessors(), new DefaultThreadFactory("toolgate-io"), transport.io());
    private final Workers workers;
    private final ChannelGroup listeners = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final ChannelGroup connections = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final Map<EventLoop, LoopContext> loops = new HashMap<>();
    private final Quotas quotas;
    private final Supplier<Snapshot> policy;
    private final Resolver resolver;
    private final DnsResponder dns;
    private final ConnectionGate gate = new ConnectionGate(FileLimit.ofThisProcess(), listeners);
    private final AtomicInteger admitted = new AtomicInteger();
    private volatile boolean sharesPorts;
    private volatile boolean closed;

    /** @param policy the snapshot in force, asked for at each decision */
    public Gateway(
            GatewaySettings settings,
            Supplier<Snapshot> policy,
            CredentialSource credentials,
            StateStore state,
            DecisionSink records) {
        this(settings, policy, credentials, CalloutSource.NONE, state, Approvals.NONE, records);
    }

    public Gateway(
            GatewaySettings settings,
            Supplier<Snapshot> policy,
            CredentialSource credentials,
            CalloutSource callouts,
            StateStore state,
            Approvals approvals,
            DecisionSink records) {
        Limits limits = settings.limits();

        LegacySessions sessions = new LegacySessions();
        this.policy = policy;
        resolver = settings.newResolver(transport, group.next());
        Enforcer enforcer = new Enforcer(resolver, credentials, callouts, state, approvals, settings.waitLimits());
        dns = new DnsResponder(enforcer, resolver, records);
        for (EventExecutor executor : group) {
            EventLoop loop = (EventLoop) executor;
            Dialer dialer = new Dialer(
                    loop,
                    transport,
                    resolver,
                    settings.upstreamProxy(),
                    limits.connectTimeout(),
                    settings.node() == null ? null : settings.node().tag());
            OriginPool pool = new OriginPool(loop, dialer, settings.originTls(), limits);

            loops.put(loop, new LoopContext(loop, settings, policy, enforcer, records, sessions, dialer, pool));
        }
        workers = Workers.forBodiesUpTo(settings.maxBodySize());
        quotas = new Quotas(limits, workers);
    }

    /**
     * Starts the forward proxy, and returns where it listens.
     *
     * @param callerWait how long a connection from an unknown address waits for its Pod to be seen
     */
    public InetSocketAddress listen(InetSocketAddress address, Duration callerWait) throws IOException {
        return listen(address, caller -> caller.identify(callerWait, () -> serveProxy(caller)));
    }

    /** Starts to take connections that nftables redirects, and returns where it listens. */
    public InetSocketAddress capture(InetSocketAddress address, Duration callerWait) throws IOException {
        OriginalDestination.requireSupport();
        return listen(address, caller -> {
            InetSocketAddress destination = OriginalDestination.of((SocketChannel) caller.channel());
            caller.identify(callerWait, () -> Tunnel.captured(caller, Authority.of(destination)));
        });
    }

    /** Starts to answer callers' lookups over UDP and TCP, and returns where. */
    public InetSocketAddress answerDns(InetSocketAddress address) throws IOException {
        InetSocketAddress chosen = listen(address, caller -> DnsHandler.serveTcp(caller.channel(), dns, caller));
        bound(
                chosen,
                new Bootstrap()
                        .group(group)
                        .channelFactory(transport.datagrams())
                        .handler(new ChannelInitializer<>() {
                            @Override
                            protected void initChannel(Channel socket) {
                                DnsHandler.serveUdp(
                                        socket,
                                        dns,
                                        UnaryOperator.identity(),
                                        source -> policy.get().policyFor(source));
                            }
                        })
                        .bind(chosen));
        return chosen;
    }

    public SharedParts sharedParts() {
        return new SharedParts(group, transport, List.copyOf(loops.values()), quotas);
    }

    /** None if the name has none. It fails if DNS cannot say. */
    public CompletableFuture<List<InetAddress>> addressesOf(Host name) {
        return resolver.addressesOrNone(name);
    }

    private InetSocketAddress listen(InetSocketAddress address, Consumer<ClientConnection> service) throws IOException {
        Channel listener = bound(
                address,
                bootstrap(
                                SharedPort.listeners(transport.listeners(), sharesPorts),
                                InetSocketAddress::getAddress,
                                service)
                        .bind(address));
        listeners.add(listener);
        return (InetSocketAddress) listener.localAddress();
    }

    private static Channel bound(InetSocketAddress address, ChannelFuture binding) throws IOException {
        if (!binding.awaitUninterruptibly().isSuccess()) {
            throw new IOException(
                    "cannot listen on " + Authority.of(address) + ": " + RejectedException.rootMessage(binding.cause()),
                    binding.cause());
        }
        return binding.channel();
    }

    /** Serves the forward proxy on a socket that already listens. Whoever connects to it is {@code caller}. */
    public void adopt(ServerChannel listener, InetAddress caller) {
        adopt(listener, caller, Gateway::serveProxy);
    }

    /** Serves a sandbox's redirected connections and its lookups, on sockets that are already bound in its network. */
    public void adoptCapture(
            ServerChannel captured, ServerChannel dnsStreams, Channel dnsDatagrams, InetAddress caller) {
        StandIns standIns = new StandIns();
        DnsResponder responder = dns.answeringWith(standIns);
        adopt(
                captured,
                caller,
                one -> Tunnel.captured(one, standIns.named(OriginalDestination.of((SocketChannel) one.channel()))));
        adopt(dnsStreams, caller, one -> DnsHandler.serveTcp(one.channel(), responder, one));
        DnsHandler.serveUdp(
                dnsDatagrams, responder, from -> caller, source -> policy.get().policyFor(source));
        group.register(dnsDatagrams).syncUninterruptibly();
    }

    private void adopt(ServerChannel listener, InetAddress caller, Consumer<ClientConnection> service) {
        listeners.add(bootstrap(
                        () -> listener, from -> caller, one -> one.identify(Duration.ZERO, () -> service.accept(one)))
                .register()
                .syncUninterruptibly()
                .channel());
    }

    private ServerBootstrap bootstrap(
            ChannelFactory<ServerChannel> listener,
            Function<InetSocketAddress, InetAddress> identity,
            Consumer<ClientConnection> service) {
        return new ServerBootstrap()
                .group(group)
                .channelFactory(listener)
                .handler(gate)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        Transport.keepAlive(channel);
                        accept(channel, identity, service);
                    }
                });
    }

    private void accept(
            SocketChannel channel,
            Function<InetSocketAddress, InetAddress> identity,
            Consumer<ClientConnection> service) {
        InetSocketAddress from = channel.remoteAddress();
        if (from == null) {
            channel.close();
            return;
        }
        InetAddress source = identity.apply(from);
        Quota quota = quotas.join(source);
        channel.closeFuture().addListener(done -> quota.closeConnection());
        connections.add(channel);
        ClientConnection caller =
                new ClientConnection(channel, source, requireNonNull(loops.get(channel.eventLoop())), quota);
        channel.pipeline().addLast(caller);
        if (quota.hasTooManyConnections()) {
            turnAway(
                    caller,
                    429,
                    "this caller has " + caller.limits().connectionsPerCaller()
                            + " connections open (--max-connections-per-caller)");
        } else if (!gate.admits(quota.connections(), admitted.get() + 1)) {
            turnAway(
                    caller,
                    503,
                    "the gateway has all the connections that its " + gate.files() + " open files allow (ulimit -n)");
        } else {
            admitted.incrementAndGet();
            channel.closeFuture().addListener(done -> admitted.decrementAndGet());
            service.accept(caller);
        }
    }

    private static void serveProxy(ClientConnection caller) {
        Http1Caller.serve(
                caller.channel(),
                caller.limits(),
                (stream, connect) -> connect ? new Connect(caller, stream) : new Exchange(caller, stream, null));
        InboundBuffer.release(caller.channel());
    }

    /** Refuses a connection past the limit, without waiting for its request. */
    private void turnAway(ClientConnection caller, int status, String why) {
        LocalReplyWriter.sendAndClose(
                caller.channel(),
                Verdict.Deny.blocked(Reason.TOO_MANY_CONNECTIONS, status, why),
                caller.newRecorder(DecisionRecord.Kind.TUNNEL));
        if (!gate.mayLinger(caller.channel())) {
            caller.channel().flush().close();
        }
    }

    /** Carries allowed requests for {@code NAME.stdio.internal} to those servers. */
    public void serve(StdioOrigins servers) {
        loops.values().forEach(loop -> loop.dialer().serve(servers));
    }

    /** Has every open tunnel and stream judged again. */
    public void policyChanged() {
        signal(Signal.POLICY_CHANGED);
    }

    /** As {@link #policyChanged}, but waits until every event loop has done so. Never for an event loop. */
    public void applyPolicy() {
        policyChanged();
        try {
            loops.keySet().stream()
                    .map(loop -> loop.submit(() -> {}))
                    .toList()
                    .forEach(done -> done.awaitUninterruptibly());
        } catch (RejectedExecutionException stopping) {
            // Its connections are closed.
        }
    }

    /** Lets its listeners, present and future, have their ports together with another gateway's. */
    public void sharePorts() {
        sharesPorts = true;
        listeners.forEach(SharedPort::allow);
    }

    /** Connections that are open go on until they are idle. */
    public synchronized void stopListening() {
        if (!listeners.isEmpty()) {
            listeners.close().awaitUninterruptibly();
            Future<?> unused =
                    group.schedule(() -> signal(Signal.DRAIN), LATE_CONNECTION_GRACE.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    /**
     * Waits up to {@code patience} for what is under way to finish, and cuts the rest. Unless it is told to stop, it listens for
     * as long as a connection from before the drain is open.
     */
    public void drain(Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        ChannelGroupFuture earlier = connections.newCloseFuture();
        signal(Signal.DRAIN);
        earlier.awaitUninterruptibly(patience.toMillis());
        stopListening();
        if (!gate.awaitNone(deadline)) {
            LOG.warn("cutting {} connections that are still open (--drain-timeout)", connections.size());
            signal(Signal.CUT);
        }
    }

    /** False once an event loop has died, as after an error of the JVM. */
    public boolean isAlive() {
        return closed || loops.keySet().stream().noneMatch(EventLoop::isShuttingDown);
    }

    private void signal(Signal signal) {
        connections.forEach(connection -> connection.pipeline().fireUserEventTriggered(signal));
    }

    @Override
    public synchronized void close() {
        closed = true;
        listeners.close().awaitUninterruptibly();
        connections.close().awaitUninterruptibly();
        group.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
        workers.close();
    }
}
