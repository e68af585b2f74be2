package dev.toolgate.proxy;

import dev.toolgate.os.FileLimit;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.group.ChannelGroup;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Keeps callers' connections within the {@link FileLimit}. It counts them as a listener accepts them, since their own event
 * loop may be behind, and leaves any more in the kernel's queue.
 */
@ChannelHandler.Sharable
final class ConnectionGate extends ChannelInboundHandlerAdapter {
    /** How many connections may be open past the limit, to be told that they are refused. */
    private static final int REFUSALS = 32;

    private static final int FEW_CONNECTIONS = 4;

    private final FileLimit limit;
    private final ChannelGroup listeners;
    private final AtomicInteger refusals = new AtomicInteger();
    private int open;

    ConnectionGate(FileLimit limit, ChannelGroup listeners) {
        this.limit = limit;
        this.listeners = listeners;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
        count(1);
        ((Channel) accepted).closeFuture().addListener(closed -> count(-1));
        context.fireChannelRead(accepted);
    }

    private synchronized void count(int change) {
        boolean accepted = isAccepting();
        open += change;
        if (open == 0) {
            notifyAll();
        }
        if (accepted != isAccepting()) {
            listeners.forEach(listener -> listener.config().setAutoRead(!accepted));
        }
    }

    private synchronized boolean isAccepting() {
        return open < limit.connections() + REFUSALS;
    }

    /** Whether there is room for a connection, given how many its caller and all callers have with it. */
    boolean admits(int ofCaller, int ofAll) {
        return ofAll <= (ofCaller <= FEW_CONNECTIONS ? limit.connections() : limit.connectionsOfBusyCallers());
    }

    /** Notes a refused connection, and says whether it may stay open a moment so that its answer is surely read. */
    boolean mayLinger(Channel refused) {
        refused.closeFuture().addListener(closed -> refusals.decrementAndGet());
        return refusals.incrementAndGet() <= REFUSALS / 2;
    }

    /** Waits until no connection is open, up to a {@link System#nanoTime}, and says whether none is. */
    synchronized boolean awaitNone(long deadline) {
        try {
            while (open > 0 && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return open == 0;
    }

    long files() {
        return limit.files();
    }
}
