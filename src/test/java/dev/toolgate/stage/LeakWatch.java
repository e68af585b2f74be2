package dev.toolgate.stage;

import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ResourceLeakDetector;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Collects the buffer leaks that Netty would only log. The build installs it as Netty's leak detector. */
public final class LeakWatch<T> extends ResourceLeakDetector<T> {
    private static final Queue<String> LEAKS = new ConcurrentLinkedQueue<>();

    public LeakWatch(Class<?> type, int samplingInterval) {
        super(type, samplingInterval);
    }

    /** Netty looks for this form too. */
    public LeakWatch(Class<?> type, int samplingInterval, long unusedMaxActive) {
        this(type, samplingInterval);
    }

    /** The leaks found since the last call. Netty notices one at an allocation after the buffer was collected. */
    static List<String> take() {
        System.gc();
        ByteBufAllocator.DEFAULT.directBuffer(1).release();
        List<String> leaks = List.copyOf(LEAKS);
        LEAKS.removeAll(leaks);
        return leaks;
    }

    @Override
    protected void reportTracedLeak(String type, String records) {
        LEAKS.add(type + records);
    }

    @Override
    protected void reportUntracedLeak(String type) {
        LEAKS.add(type);
    }
}
