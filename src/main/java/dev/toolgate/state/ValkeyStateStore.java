package dev.toolgate.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import dev.toolgate.manifest.Mark;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.sqlite.StoreHealth;
import io.valkey.DefaultJedisClientConfig;
import io.valkey.HostAndPort;
import io.valkey.Jedis;
import io.valkey.JedisPool;
import io.valkey.JedisPoolConfig;
import io.valkey.exceptions.JedisConnectionException;
import io.valkey.exceptions.JedisException;
import io.valkey.exceptions.JedisNoScriptException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Rate limits, pins and marks in a Valkey server that replicas share. Each method is one call of {@code store.lua}. */
public final class ValkeyStateStore implements MarkStore {
    private static final Logger LOG = LoggerFactory.getLogger(ValkeyStateStore.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(2);
    /** After a timeout, calls fail at once for this long, so that a silent server does not take up every worker. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private static final int CONNECTIONS = 16;

    /**
     * One thing for the script to read or write.
     *
     * @param text a limit's calls, the caller who saw a pin, or the call that left a mark
     * @param most how many counters or pins one caller may have
     * @param span in milliseconds, a limit's window or an orphaned mark's life; for a pin, how many are kept in all
     */
    private record Item(String kind, String caller, String name, String text, long most, long span) {
        Item(String kind, String caller, String name, String text) {
            this(kind, caller, name, text, 0, 0);
        }

        Stream<String> arguments() {
            return Stream.of(kind, caller, name, text, Long.toString(most), Long.toString(span));
        }
    }

    private final ValkeyAddress address;
    private final JedisPool pool;
    private final String script;
    private final String digest;
    private final StoreHealth health = new StoreHealth();
    private volatile long pausedUntil = System.nanoTime();

    /** It connects on first use. {@code trust} is null without TLS. */
    @SuppressWarnings("deprecation") // the server names a script by its SHA-1
    public ValkeyStateStore(ValkeyAddress address, @Nullable SSLContext trust) throws IOException {
        this.address = address;
        script = Resources.toString(Resources.getResource(ValkeyStateStore.class, "store.lua"), UTF_8);
        digest = Hashing.sha1().hashString(script, UTF_8).toString();
        DefaultJedisClientConfig.Builder client = DefaultJedisClientConfig.builder()
                .timeoutMillis((int) TIMEOUT.toMillis())
                .user(address.user())
                .password(address.password())
                .database(address.database());
        if (trust != null) {
            // The client does not check the certificate's name unless it is told to.
            SSLParameters checked = new SSLParameters();
            checked.setEndpointIdentificationAlgorithm("HTTPS");
            client.ssl(true).sslSocketFactory(trust.getSocketFactory()).sslParameters(checked);
        }
        JedisPoolConfig limits = new JedisPoolConfig();
        limits.setMaxTotal(CONNECTIONS);
        limits.setMaxIdle(CONNECTIONS);
        limits.setMaxWait(TIMEOUT);
        limits.setJmxEnabled(false);
        pool = new JedisPool(limits, new HostAndPort(address.host(), address.port()), client.build());
    }

    @Override
    public StateView read(Set<? extends StateKey> keys) throws IOException {
        List<StateKey> asked = new ArrayList<>();
        List<Item> items = new ArrayList<>();
        for (StateKey key : keys) {
            if (key instanceof StateKey.RateLimit limit) {
                asked.add(key);
                items.add(limit(limit));
            } else if (key instanceof StateKey.Pin pin) {
                asked.add(key);
                items.add(new Item("pin", pin.caller(), SqliteStateStore.name(pin), ""));
            }
        }
        List<?> answers = list(run("read", items));
        Map<StateKey.RateLimit, Duration> full = new HashMap<>();
        Set<StateKey.Pin> changed = new HashSet<>();
        for (int i = 0; i < asked.size(); i++) {
            long answer = (Long) answers.get(i);
            if (answer > 0 && asked.get(i) instanceof StateKey.RateLimit limit) {
                full.put(limit, Duration.ofMillis(answer));
            } else if (answer > 0 && asked.get(i) instanceof StateKey.Pin pin) {
                changed.add(pin);
            }
        }
        return new StateView(true, full, changed);
    }

    @Override
    public boolean commit(Set<? extends Effect> effects) throws IOException {
        return run("write", effects.stream().map(ValkeyStateStore::item).toList())
                .equals(1L);
    }

    private static Item item(Effect effect) {
        if (effect instanceof Effect.MarkPin pin) {
            return new Item(
                    pin.changed() ? "changed" : "matched",
                    pin.key().caller(),
                    SqliteStateStore.name(pin.key()),
                    pin.seenBy(),
                    SqliteStateStore.MAX_PINS_PER_CALLER,
                    SqliteStateStore.MAX_PINS);
        }
        return effect instanceof Effect.MarkPod mark
                ? new Item("mark", mark.key().caller(), mark.key().name(), mark.call())
                : limit(((Effect.Spend) effect).key());
    }

    private static Item limit(StateKey.RateLimit key) {
        return new Item(
                "limit",
                key.caller(),
                SqliteStateStore.name(key),
                Integer.toString(key.limit().calls()),
                SqliteStateStore.MAX_COUNTERS_PER_CALLER,
                key.limit().per().toMillis());
    }

    @Override
    public String marksVersion() throws IOException {
        return (String) run("version", List.of());
    }

    @Override
    public Map<String, List<Mark>> marks() throws IOException {
        Map<String, List<Mark>> marks = new TreeMap<>();
        for (List<?> entry : Lists.partition(list(run("marks", List.of())), 2)) {
            String id = (String) entry.get(0);
            int name = id.lastIndexOf(' ');
            List<String> timeAndCall = Splitter.on(' ').limit(2).splitToList((String) entry.get(1));
            marks.computeIfAbsent(id.substring(0, name), pod -> new ArrayList<>())
                    .add(new Mark(
                            id.substring(name + 1),
                            timeAndCall.get(1),
                            Instant.ofEpochMilli(Long.parseLong(timeAndCall.get(0)))));
        }
        marks.values().forEach(ofPod -> ofPod.sort(Comparator.comparing(Mark::name)));
        return marks;
    }

    @Override
    public void clear(Set<StateKey.Mark> marks) throws IOException {
        run(
                "write",
                marks.stream()
                        .map(mark -> new Item("unmark", mark.caller(), mark.name(), ""))
                        .toList());
    }

    @Override
    public void sweep(Set<String> living) throws IOException {
        List<Item> items = new ArrayList<>();
        Maps.filterKeys(marks(), living::contains)
                .forEach((pod, marks) -> marks.forEach(mark -> items.add(new Item("seen", pod, mark.name(), ""))));
        items.add(new Item("sweep", "", "", "", 0, ORPHAN_LIFETIME.toMillis()));
        run("write", items);
    }

    private Object run(String operation, List<Item> items) throws IOException {
        if (System.nanoTime() - pausedUntil < 0) {
            throw new IOException(address + " does not answer");
        }
        List<String> arguments = Stream.concat(
                        Stream.of(operation), items.stream().flatMap(Item::arguments))
                .toList();
        long began = System.nanoTime();
        try (Jedis connection = pool.getResource()) {
            Object answer = evaluate(connection, arguments);
            health.failing(false);
            return answer;
        } catch (JedisException e) {
            if (e instanceof JedisConnectionException) {
                pool.clear();
            } // the idle ones are most likely broken too
            if (System.nanoTime() - began >= TIMEOUT.toNanos()) {
                pausedUntil = System.nanoTime() + PAUSE.toNanos();
            }
            String why = address + ": " + Throwables.getRootCause(e).getMessage();
            if (!health.isFailing()) {
                LOG.error("calls under a rate limit, a pin or a mark are refused while their store fails: {}", why);
            }
            health.failing(true);
            throw new IOException(why, e);
        }
    }

    /** The client turns an empty array into a map. */
    private static List<?> list(Object answer) {
        return answer.equals(Map.of()) ? List.of() : (List<?>) answer;
    }

    private Object evaluate(Jedis connection, List<String> arguments) {
        try {
            return connection.evalsha(digest, List.of(), arguments);
        } catch (JedisNoScriptException restarted) {
            return connection.eval(script, List.of(), arguments);
        }
    }

    @Override
    public StoreHealth health() {
        return health;
    }

    @Override
    public void close() {
        pool.close();
    }
}
