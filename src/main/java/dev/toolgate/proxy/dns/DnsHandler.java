package dev.toolgate.proxy.dns;

import static java.util.Objects.requireNonNull;

import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.LastRoute;
import dev.toolgate.policy.CallerPolicy;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.handler.codec.dns.DatagramDnsQuery;
import io.netty.handler.codec.dns.DatagramDnsQueryDecoder;
import io.netty.handler.codec.dns.DatagramDnsResponse;
import io.netty.handler.codec.dns.DatagramDnsResponseEncoder;
import io.netty.handler.codec.dns.DefaultDnsResponse;
import io.netty.handler.codec.dns.DnsPtrRecord;
import io.netty.handler.codec.dns.DnsQuery;
import io.netty.handler.codec.dns.DnsRawRecord;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsResponse;
import io.netty.handler.codec.dns.DnsSection;
import io.netty.handler.codec.dns.TcpDnsQueryDecoder;
import io.netty.handler.codec.dns.TcpDnsResponseEncoder;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Carries queries to the {@link DnsResponder} and its answers back, over UDP or TCP. */
public final class DnsHandler extends SimpleChannelInboundHandler<DnsQuery> {
    /** Reads marks for callers that have no connection, and so no quota. --max-waiting-per-caller bounds its queue. */
    private static final Executor DATAGRAM_WORKER =
            Executors.newFixedThreadPool(2, new DefaultThreadFactory("toolgate-dns", true));

    private static final int MAX_DATAGRAM = 512;
    private static final int MAX_MESSAGE = 65_535;
    private static final int HEADER_BYTES = 12;

    /** What a record takes besides the text of its name and its data. */
    private static final int RECORD_BYTES = 12;

    private static final int IDLE_SECONDS = 10;

    private final DnsResponder responder;
    private final Function<DnsQuery, Caller> callers;

    private DnsHandler(DnsResponder responder, Function<DnsQuery, Caller> callers) {
        this.responder = responder;
        this.callers = callers;
    }

    /** {@code policies} gives the policy in force for whoever sends from an address. */
    public static void serveUdp(
            Channel socket,
            DnsResponder responder,
            UnaryOperator<InetAddress> identity,
            Function<InetAddress, CallerPolicy> policies) {
        socket.pipeline()
                .addLast(
                        new DatagramDnsQueryDecoder(),
                        new DatagramDnsResponseEncoder(),
                        new DnsHandler(responder, query -> {
                            InetAddress source = identity.apply(
                                    ((DatagramDnsQuery) query).sender().getAddress());
                            return new Sender(source, policies.apply(source), socket.eventLoop(), new LastRoute());
                        }));
    }

    public static void serveTcp(Channel connection, DnsResponder responder, Caller caller) {
        connection
                .pipeline()
                .addLast(
                        new ReadTimeoutHandler(IDLE_SECONDS),
                        new TcpDnsQueryDecoder(),
                        new TcpDnsResponseEncoder(),
                        new DnsHandler(responder, query -> caller));
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, DnsQuery query) {
        DnsResponse response = query instanceof DatagramDnsQuery datagram
                ? new DatagramDnsResponse(datagram.recipient(), datagram.sender(), query.id())
                : new DefaultDnsResponse(query.id());
        response.setOpCode(query.opCode())
                .setRecursionDesired(query.isRecursionDesired())
                .setRecursionAvailable(true);
        List<DnsRecord> question =
                query.count(DnsSection.QUESTION) == 1 ? List.of(query.recordAt(DnsSection.QUESTION)) : List.of();
        question.forEach(asked -> response.addRecord(DnsSection.QUESTION, asked));
        responder
                .answer(callers.apply(query), query)
                .thenAcceptAsync(
                        answer -> {
                            int room = (response instanceof DatagramDnsResponse ? MAX_DATAGRAM : MAX_MESSAGE)
                                    - HEADER_BYTES
                                    - question.stream()
                                            .mapToInt(DnsHandler::size)
                                            .sum();
                            response.setCode(requireNonNull(answer.code()));
                            for (DnsRecord record : answer.records()) {
                                room -= size(record);
                                if (room < 0) {
                                    response.setTruncated(true);
                                    break;
                                }
                                response.addRecord(DnsSection.ANSWER, record);
                            }
                            if (context.channel().isWritable()) {
                                context.writeAndFlush(response);
                            } else {
                                response.release(); // a caller that reads no answers gets no more
                            }
                        },
                        context.executor());
    }

    private static int size(DnsRecord record) {
        return RECORD_BYTES
                + record.name().length()
                + (record instanceof DnsRawRecord raw
                        ? raw.content().readableBytes()
                        : record instanceof DnsPtrRecord pointer
                                ? pointer.hostname().length() + 1
                                : 0);
    }

    /** A malformed datagram costs only itself, and a malformed stream its connection. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (context.channel() instanceof SocketChannel) {
            context.close();
        }
    }

    private record Sender(
            InetAddress address, CallerPolicy policy, ScheduledExecutorService executor, LastRoute lastRoute)
            implements Caller {
        @Override
        public Executor worker() {
            return DATAGRAM_WORKER;
        }
    }
}
