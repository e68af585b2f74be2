package dev.toolgate.dns;

import io.netty.channel.AddressedEnvelope;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.dns.DefaultDnsQuestion;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.resolver.dns.DnsNameResolver;
import io.netty.resolver.dns.DnsNameResolverBuilder;
import io.netty.resolver.dns.DnsServerAddressStream;
import io.netty.resolver.dns.DnsServerAddressStreamProvider;
import io.netty.resolver.dns.DnsServerAddressStreamProviders;
import io.netty.resolver.dns.SequentialDnsServerAddressStreamProvider;
import io.netty.util.concurrent.Future;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Puts one question to each server in turn, until one gives a definite answer. Netty's own lookup hides which failed. */
public final class DnsClient {
    private final DnsServerAddressStreamProvider servers;
    private final DnsNameResolver netty;

    /** With no {@code servers}, the system's are asked. */
    public DnsClient(
            List<InetSocketAddress> servers,
            EventLoop loop,
            ChannelFactory<? extends DatagramChannel> datagrams,
            ChannelFactory<? extends SocketChannel> sockets) {
        this.servers = servers.isEmpty()
                ? DnsServerAddressStreamProviders.platformDefault()
                : new SequentialDnsServerAddressStreamProvider(servers);
        this.netty = new DnsNameResolverBuilder(loop)
                .datagramChannelFactory(datagrams)
                .socketChannelFactory(sockets)
                .nameServerProvider(this.servers)
                .build();
    }

    /** The future never fails. */
    public CompletableFuture<DnsAnswer> ask(String name, DnsRecordType type) {
        DnsServerAddressStream order = servers.nameServerAddressStream(name);
        CompletableFuture<DnsAnswer> result = new CompletableFuture<>();
        ask(new DefaultDnsQuestion(name, type), order, order.size(), result);
        return result;
    }

    private void ask(
            DnsQuestion question, DnsServerAddressStream order, int left, CompletableFuture<DnsAnswer> result) {
        Future<AddressedEnvelope<DnsResponse, InetSocketAddress>> query = netty.query(order.next(), question);
        query.addListener(done -> {
            DnsAnswer answer = DnsAnswer.TIMED_OUT;
            if (query.isSuccess()) {
                answer = DnsAnswer.of(query.getNow().content());
                query.getNow().release();
            }
            if (answer.isDefinite() || left == 1) {
                result.complete(answer);
            } else {
                ask(question, order, left - 1, result);
            }
        });
    }
}
