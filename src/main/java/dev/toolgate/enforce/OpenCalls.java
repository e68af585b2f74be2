package dev.toolgate.enforce;

import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.base.Strings;
import com.google.common.primitives.Doubles;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * The guarded calls whose results have not yet been seen. A server may answer on any stream, so this is how the
 * {@link ReplyGate} knows the call that a result belongs to. When it is full, a caller's oldest calls are forgotten.
 */
final class OpenCalls {
    private static final int MAX_BYTES = 16 << 20;
    private static final int MAX_BYTES_PER_CALLER = 512 << 10;
    private static final int BYTES_PER_HEADER = 100;
    private static final String SESSION = "mcp-session-id";

    /**
     * A request under a guard.
     *
     * @param id JSON text; null if it awaits no result
     * @param sharesId whether another call of its session was open under that id when it was sent
     */
    record Call(@Nullable String id, @Nullable McpCall mcp, Request request, Set<Host> aliases, boolean sharesId) {
        Call sharingItsId() {
            return new Call(id, mcp, request, aliases, true);
        }

        /** A server that reads {@code 1.0} may answer {@code 1}. */
        boolean hasId(String other) {
            Double number = id == null || id.equals(other) ? null : Doubles.tryParse(id);
            return number == null ? other.equals(id) : number.equals(Doubles.tryParse(other));
        }

        @Nullable
        String tool() {
            return mcp == null ? null : mcp.tool();
        }

        boolean hasSession() {
            return request.headers().last(SESSION) != null;
        }

        /** A sandbox can leave its session out, so only two that differ tell streams apart. */
        boolean mayBeAnsweredOn(Request stream) {
            String own = request.headers().last(SESSION);
            String other = stream.headers().last(SESSION);
            return request.authority().equals(stream.authority())
                    && (own == null || other == null || own.equals(other));
        }
    }

    private record Entry(Call call, int bytes) {}

    /** One caller's calls, newest first. It is used only inside the map's compute methods, which lock it. */
    private static final class Held {
        final Deque<Entry> entries = new ArrayDeque<>();
        int bytes;
    }

    private final ConcurrentMap<InetAddress, Held> byCaller = Caffeine.newBuilder()
            .maximumWeight(MAX_BYTES)
            .<InetAddress, Held>weigher((caller, held) -> held.bytes)
            .executor(Runnable::run)
            .<InetAddress, Held>build()
            .asMap();

    void add(InetAddress caller, Call call) {
        Entry entry = new Entry(call, weigh(call));
        byCaller.compute(caller, (address, earlier) -> {
            Held held = earlier == null ? new Held() : earlier;
            held.bytes += entry.bytes();
            while (held.bytes > MAX_BYTES_PER_CALLER && !held.entries.isEmpty()) {
                held.bytes -= held.entries.removeLast().bytes();
            }
            held.entries.addFirst(entry);
            return held;
        });
    }

    /** Newest first. The sandbox chooses ids, so several calls may have the same. */
    List<Call> find(InetAddress caller, String id, Request stream) {
        List<Entry> entries = new ArrayList<>();
        byCaller.computeIfPresent(caller, (address, held) -> {
            entries.addAll(held.entries);
            return held;
        });
        return entries.stream()
                .map(Entry::call)
                .filter(call -> call.hasId(id) && call.mayBeAnsweredOn(stream))
                .toList();
    }

    @SuppressWarnings("ReferenceEquality")
    void remove(InetAddress caller, Call call) {
        byCaller.computeIfPresent(caller, (address, held) -> {
            for (Iterator<Entry> oldest = held.entries.descendingIterator(); oldest.hasNext(); ) {
                Entry entry = oldest.next();
                if (entry.call() == call) {
                    oldest.remove();
                    held.bytes -= entry.bytes();
                    break;
                }
            }
            return held.entries.isEmpty() ? null : held;
        });
    }

    private static int weigh(Call call) {
        McpCall mcp = requireNonNullElse(call.mcp(), new McpCall("", null));
        int[] bytes = {
            1024
                    + Strings.nullToEmpty(call.id()).length()
                    + call.request().target().length()
                    + mcp.method().length()
                    + Strings.nullToEmpty(mcp.tool()).length()
        };
        call.request()
                .headers()
                .forEach("", (name, value) -> bytes[0] += BYTES_PER_HEADER + name.length() + value.length());
        return bytes[0];
    }
}
