package dev.toolgate.source.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.read.ManifestFile;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A valid version of a policy, and the ConfigMap in the gateway's namespace that keeps it for other gateways. The
 * ConfigMap is named for the uid, so a policy that is deleted and made again inherits nothing.
 *
 * @param json the fields of the object that the gateway reads
 */
record LastGood(ObjectId id, String uid, long generation, String json) {
    static final String LABEL = "toolgate.dev/last-good";

    private static final Logger LOG = LoggerFactory.getLogger(LastGood.class);
    private static final String FORMAT = "1";

    static ObjectId place(String namespace, String uid) {
        return new ObjectId(Kind.CONFIG_MAP, namespace, "toolgate-last-good-" + uid);
    }

    /** The ConfigMap's {@code data}. */
    Map<String, String> data() {
        return Map.of("format", FORMAT, "generation", Long.toString(generation), "object", json);
    }

    /** The generation in a ConfigMap's {@code data}, or 0. */
    static long generationIn(Map<?, ?> data) {
        return requireNonNullElse(Longs.tryParse(String.valueOf(data.get("generation"))), 0L);
    }

    /** A kept version, and what it says. */
    record Restored(LastGood version, Policy policy) {}

    /** Null, with a warning, unless the ConfigMap holds a valid version of that very object. */
    static @Nullable Restored restore(ConfigMap kept, Revision of) {
        if (!FORMAT.equals(kept.data().get("format"))) {
            LOG.warn("cannot restore {}: {} is not in format {}", of.id(), kept.id(), FORMAT);
            return null;
        }
        String json = kept.data().getOrDefault("object", "");
        ManifestFile file = ManifestFile.ofReply(of.id().toString(), json.getBytes(UTF_8));
        if (file.objects().size() == 1
                && file.objects().get(0) instanceof Policy policy
                && policy.id().equals(of.id())) {
            return new Restored(new LastGood(of.id(), of.uid(), generationIn(kept.data()), json), policy);
        }
        LOG.warn("cannot restore {}: {} holds no valid version of it", of.id(), kept.id());
        return null;
    }
}
