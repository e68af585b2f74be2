package dev.toolgate.proxy.origin;

import dev.toolgate.proxy.wire.Deadline;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.function.Function;

/** Connects to whichever of several addresses answers first, starting them a little apart (RFC 8305). */
final class HappyEyeballs {
    private static final Duration HEAD_START = Duration.ofMillis(250);

    private final Iterator<InetAddress> waiting;
    private final Function<InetAddress, ChannelFuture> connect;
    private final List<Channel> running = new ArrayList<>();
    private final Promise<Link> winner;
    private final Deadline deadline;

    private HappyEyeballs(EventLoop loop, List<InetAddress> addresses, Function<InetAddress, ChannelFuture> connect) {
        this.waiting = alternating(addresses).iterator();
        this.connect = connect;
        this.winner = loop.newPromise();
        this.deadline = new Deadline(loop);
    }

    /** Fails as the last attempt did. */
    static Future<Link> run(EventLoop loop, List<InetAddress> addresses, Function<InetAddress, ChannelFuture> connect) {
        HappyEyeballs race = new HappyEyeballs(loop, addresses, connect);
        race.startNext();
        return race.winner;
    }

    /** The families take turns, so that a dead one costs one head start, not one for each of its addresses. */
    static List<InetAddress> alternating(List<InetAddress> addresses) {
        Queue<InetAddress> first = new ArrayDeque<>();
        Queue<InetAddress> other = new ArrayDeque<>();
        addresses.forEach(address -> (address.getClass() == addresses.get(0).getClass() ? first : other).add(address));
        List<InetAddress> order = new ArrayList<>();
        while (order.size() < addresses.size()) {
            order.add((other.isEmpty() || (order.size() % 2 == 0 && !first.isEmpty()) ? first : other).remove());
        }
        return order;
    }

    private void startNext() {
        InetAddress address = waiting.next();
        if (waiting.hasNext()) {
            deadline.set(HEAD_START, this::startNext);
        } else {
            deadline.cancel();
        }
        ChannelFuture attempt = connect.apply(address);
        running.add(attempt.channel());
        attempt.addListener(done -> finished(attempt, address));
    }

    private void finished(ChannelFuture attempt, InetAddress address) {
        if (winner.isDone()) {
            return;
        }
        running.remove(attempt.channel());
        if (attempt.isSuccess()) {
            deadline.cancel();
            winner.setSuccess(new Link(attempt.channel(), address));
            running.forEach(Channel::close);
        } else if (waiting.hasNext()) {
            startNext();
        } else if (running.isEmpty()) {
            winner.setFailure(attempt.cause());
        }
    }
}
