package dev.toolgate.proxy;

import dev.toolgate.proxy.wire.Alarm;
import dev.toolgate.proxy.wire.Holding;
import java.time.Duration;

/** A connection from an address that no Pod is known to own, held until one is or patience runs out. */
final class Arrival {
    private final Caller caller;
    private final Runnable then;
    private final Alarm alarm;
    private final Runnable check = this::endIfKnown;

    private Arrival(Caller caller, Runnable then) {
        this.caller = caller;
        this.then = then;
        this.alarm = new Alarm(caller.channel().eventLoop());
    }

    /** When {@code then} runs, what the caller has sent is waiting in a {@link Holding}. */
    static void await(Caller caller, Duration patience, Runnable then) {
        Arrival arrival = new Arrival(caller, then);
        caller.channel().pipeline().addLast(new Holding());
        arrival.alarm.set(patience, arrival::end);
        caller.channel().closeFuture().addListener(closed -> arrival.alarm.cancel());
        caller.watch(arrival.check);
    }

    private void endIfKnown() {
        if (alarm.isSet() && caller.policy().pod() != null) {
            end();
        }
    }

    private void end() {
        alarm.cancel();
        caller.unwatch(check);
        then.run();
    }
}
