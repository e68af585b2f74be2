package dev.toolgate.proxy.client;

import dev.toolgate.proxy.wire.Deadline;
import dev.toolgate.proxy.wire.InboundBuffer;
import java.time.Duration;

/** A connection from an address that no Pod is known to own, held until one is or patience runs out. */
final class UnknownCallerWait {
    private final ClientConnection caller;
    private final Runnable then;
    private final Deadline deadline;
    private final Runnable check = this::endIfKnown;

    private UnknownCallerWait(ClientConnection caller, Runnable then) {
        this.caller = caller;
        this.then = then;
        this.deadline = new Deadline(caller.channel().eventLoop());
    }

    /** When {@code then} runs, what the caller has sent is waiting in a {@link InboundBuffer}. */
    static void await(ClientConnection caller, Duration patience, Runnable then) {
        UnknownCallerWait wait = new UnknownCallerWait(caller, then);
        caller.channel().pipeline().addLast(new InboundBuffer());
        wait.deadline.set(patience, wait::end);
        caller.channel().closeFuture().addListener(closed -> wait.deadline.cancel());
        caller.watch(wait.check);
    }

    private void endIfKnown() {
        if (deadline.isSet() && caller.policy().pod() != null) {
            end();
        }
    }

    private void end() {
        deadline.cancel();
        caller.unwatch(check);
        then.run();
    }
}
