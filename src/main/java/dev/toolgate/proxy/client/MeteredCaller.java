package dev.toolgate.proxy.client;

import dev.toolgate.enforce.Caller;
import dev.toolgate.proxy.limit.Quota;
import io.netty.channel.EventLoop;
import java.util.concurrent.Executor;

/** A caller that is served on one of the gateway's event loops, and pays for what it holds from a quota. */
public interface MeteredCaller extends Caller {
    LoopContext loop();

    Quota quota();

    @Override
    default EventLoop executor() {
        return loop().executor();
    }

    @Override
    default Executor worker() {
        return quota().worker(0);
    }

    @Override
    default Executor workerFor(long bytes) {
        return quota().worker(bytes);
    }
}
