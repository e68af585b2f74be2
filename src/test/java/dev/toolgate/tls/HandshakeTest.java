package dev.toolgate.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SniHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Both sides of the gateway's TLS, against each other over loopback. */
class HandshakeTest {
    private static final CertificateAuthority CA = CertificateAuthority.ephemeral("test CA");
    private static final Host HOST = Host.parse("mcp.example.com");
    private static final EventLoopGroup LOOP = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private static Path caFile;
    private static OriginContexts origins;

    private OriginContexts.Offer offer = OriginContexts.Offer.USUAL;
    private final ServerContexts servers = new ServerContexts(() -> CA, 2);
    private final AtomicReference<String> serverName = new AtomicReference<>();

    @BeforeAll
    static void trustTheCa(@TempDir Path folder) throws IOException {
        caFile = Files.writeString(
                folder.resolve("ca.pem"),
                CertificateAuthority.ephemeral("other").pem() + CA.pem());
        origins = OriginContexts.create(List.of(caFile));
    }

    @AfterAll
    static void stop() {
        LOOP.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    static Stream<String> hosts() {
        return Stream.of(
                "mcp.example.com",
                "service",
                "my_service",
                "a-.test",
                "192.0.2.1",
                "2001:db8::1",
                ("a".repeat(60) + ".").repeat(4) + "test");
    }

    @ParameterizedTest
    @MethodSource("hosts")
    void everyKindOfHostVerifiesAndOnlyNamesGoInSni(String text) throws Exception {
        Host host = Host.parse(text);
        assertThat(handshake(servers.forHost(host, Runnable::run).get(), origins, host, true))
                .isEqualTo("h2");
        assertThat(serverName.get()).isEqualTo(host.isAddress() ? null : text);
    }

    @Test
    void http2IsOfferedOnlyWhenAskedFor() throws Exception {
        assertThat(handshake(servers.forHost(HOST, Runnable::run).get(), origins, HOST, false))
                .isEqualTo("http/1.1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"other.example.com", "a_b.example.com", "service", "127.0.0.1", "::1"})
    void aCertificateForAnotherHostFails(String wanted) {
        assertThatThrownBy(
                        () -> handshake(servers.forHost(HOST, Runnable::run).get(), origins, Host.parse(wanted), true))
                .hasRootCauseInstanceOf(CertificateException.class);
    }

    @ParameterizedTest
    @EnumSource
    void aNameWithAnUnderscoreIsVerifiedLikeAnyOther(OriginContexts.Offer with) throws Exception {
        offer = with;
        SslContext wildcard = servers.forHost(new Host("*.example.com", null, true), Runnable::run)
                .get();
        Host host = Host.parse("a_b.example.com");

        assertThat(handshake(wildcard, origins, host, true)).isEqualTo("h2");
        assertThat(serverName.get()).isEqualTo(host.text());
        for (String other : List.of("a_b.c.example.com", "a_b.example.org", "a_example.com", "a_b", "example.com")) {
            assertThatThrownBy(() -> handshake(wildcard, origins, Host.parse(other), true))
                    .hasRootCauseInstanceOf(CertificateException.class);
        }
        assertThatThrownBy(() -> handshake(wildcard, OriginContexts.create(List.of()), host, true))
                .hasCauseInstanceOf(SSLHandshakeException.class);
        SslContext tooWide =
                servers.forHost(new Host("*.com", null, true), Runnable::run).get();
        assertThatThrownBy(() -> handshake(tooWide, origins, Host.parse("a_b.com"), true))
                .hasRootCauseInstanceOf(CertificateException.class);
    }

    @Test
    void nobodyWaitsInAnothersQueueAndWhatIsGivenUpIsNotSigned() {
        List<Runnable> queue = new ArrayList<>();
        Host abandoned = Host.parse("abandoned.test");
        servers.forHost(HOST, queue::add);
        servers.forHost(abandoned, queue::add).cancel(false);

        assertThat(servers.forHost(HOST, Runnable::run)).isCompleted();
        queue.forEach(Runnable::run);
        assertThat(servers.forHost(abandoned, queue::add)).isNotDone();
    }

    @Test
    void aCertificateFromAnUnknownCaFails() {
        assertThatThrownBy(() -> handshake(
                        servers.forHost(HOST, Runnable::run).get(), OriginContexts.create(List.of()), HOST, true))
                .hasCauseInstanceOf(SSLHandshakeException.class);
    }

    @Test
    void aClientWithNoProtocolInCommonStillConnects() throws Exception {
        InetSocketAddress address = listen(servers.forHost(HOST, Runnable::run).get());
        try (SSLSocket socket = (SSLSocket)
                Trust.clientContext(caFile).getSocketFactory().createSocket(address.getAddress(), address.getPort())) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {"imap"});
            socket.setSSLParameters(parameters);
            socket.startHandshake();
            assertThat(socket.getApplicationProtocol()).isEmpty();
        }
    }

    @Test
    void aContextStillWorksAfterItsEviction() throws Exception {
        ServerContexts forgetful = new ServerContexts(() -> CA, 0);
        SslContext evicted = forgetful.forHost(HOST, Runnable::run).get();
        await().until(() -> !forgetful.forHost(HOST, Runnable::run).get().equals(evicted));
        assertThat(handshake(evicted, origins, HOST, true)).isEqualTo("h2");
    }

    @Test
    void aContextIsReusedAndThenRenewedBeforeItExpires() {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
        ServerContexts aging = new ServerContexts(() -> CA, 2, now::get);
        SslContext first = aging.forHost(HOST, Runnable::run).join();
        assertThat(aging.forHost(HOST, Runnable::run)).isCompletedWithValue(first);
        await().until(() -> {
            now.set(now.get().plus(Certificates.LEAF_LIFETIME.minusDays(1)));
            return !aging.forHost(HOST, Runnable::run).join().equals(first);
        });
    }

    private String handshake(SslContext server, OriginContexts client, Host host, boolean http2) throws Exception {
        InetSocketAddress address = listen(server);
        SslHandler tls =
                client.newHandler(ByteBufAllocator.DEFAULT, new Authority(host, address.getPort()), http2, offer);
        new Bootstrap()
                .group(LOOP)
                .channel(NioSocketChannel.class)
                .handler(only(() -> tls))
                .connect(address)
                .sync();
        tls.handshakeFuture().get();
        return tls.applicationProtocol();
    }

    private InetSocketAddress listen(SslContext context) throws InterruptedException {
        return (InetSocketAddress) new ServerBootstrap()
                .group(LOOP)
                .channel(NioServerSocketChannel.class)
                .childHandler(only(() -> new SniHandler((String name) -> {
                    serverName.set(name);
                    return context;
                })))
                .bind(InetAddress.getLoopbackAddress(), 0)
                .sync()
                .channel()
                .localAddress();
    }

    private static ChannelHandler only(Supplier<ChannelHandler> tls) {
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                channel.pipeline().addLast(tls.get(), new ChannelInboundHandlerAdapter() {
                    @Override
                    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                        context.close(); // The handshake's future has the cause.
                    }
                });
            }
        };
    }
}
