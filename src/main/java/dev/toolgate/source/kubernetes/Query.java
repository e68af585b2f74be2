package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.policy.input.EngineOptions;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects the objects of one kind to list or watch.
 *
 * @param namespace empty for every namespace
 * @param name empty for every name
 */
record Query(Kind kind, String namespace, String name) {
    /**
     * The kinds of which every object is read. Secrets and ConfigMaps are read by name, when a policy refers to them.
     */
    static final List<Query> WHOLE_KINDS = Stream.of(Kind.values())
            .map(kind -> new Query(kind, "", ""))
            .filter(query -> !query.isOnDemand())
            .toList();

    /** The queries by name that find the object. */
    static List<Query> finding(ObjectId id) {
        return List.of(new Query(id.kind(), id.namespace(), id.name()), new Query(id.kind(), "", id.name()));
    }

    /** All that a policy refers to, whether or not it may read it. */
    static Stream<Query> namedBy(@Nullable Manifest object) {
        if (object instanceof SecurityProfile profile) {
            return Stream.concat(
                            profile.inputs().stream().flatMap(input -> Stream.ofNullable(input.configMap())),
                            credentials(profile, TokenTransformation.FromSecret.class)
                                    .map(TokenTransformation.FromSecret::secret))
                    .map(reference -> new Query(reference.kind(), reference.namespace(), reference.name()))
                    .distinct();
        }
        if (object instanceof TrafficPolicy policy && policy.egress() != null) {
            return policy.egress().stream()
                    .flatMap(rule -> Stream.concat(rule.from().stream(), rule.to().stream()))
                    .flatMap(peer -> peer instanceof Peer.Service service && !service.isWildcard()
                            ? Stream.of(service.id())
                            : Stream.empty())
                    .map(id -> new Query(id.kind(), id.namespace(), id.name()))
                    .distinct();
        }
        return Stream.empty();
    }

    /** What a policy refers to and may read. */
    static Stream<Query> usedBy(@Nullable Manifest object, EngineOptions options) {
        return object == null
                ? Stream.empty()
                : namedBy(object)
                        .flatMap(query -> query.within(options))
                        .filter(query -> query.isReadableBy(object.id(), options));
    }

    static <T> Stream<T> credentials(SecurityProfile profile, Class<T> from) {
        return profile.rules().stream()
                .flatMap(rule -> Stream.ofNullable(rule.actions().token()))
                .map(TokenTransformation::source)
                .filter(from::isInstance)
                .map(from::cast);
    }

    Query in(String other) {
        return new Query(kind, other, name);
    }

    /** A gateway that is limited to some namespaces has no right to ask all of them at once. */
    private Stream<Query> within(EngineOptions options) {
        return isOnDemand()
                        && namespace.isEmpty()
                        && !options.secretNamespaces().isEmpty()
                ? options.secretNamespaces().stream().map(this::in)
                : Stream.of(this);
    }

    /** The entries that a profile's rules read from that Secret. */
    static List<String> keysRead(SecurityProfile profile, ObjectId secret) {
        return profile.rules().stream()
                .flatMap(rule -> Stream.ofNullable(rule.actions().token()))
                .filter(token -> token.source() instanceof TokenTransformation.FromSecret from
                        && finding(secret)
                                .contains(new Query(
                                        Kind.SECRET,
                                        from.secret().namespace(),
                                        from.secret().name())))
                .flatMap(token -> token.secretKeys().stream())
                .distinct()
                .toList();
    }

    boolean isOnDemand() {
        return kind == Kind.SECRET || kind == Kind.CONFIG_MAP;
    }

    boolean isReadableBy(ObjectId policy, EngineOptions options) {
        return !isOnDemand() || options.mayRead(policy, namespace);
    }

    @Override
    public String toString() {
        return name.isEmpty() ? kind + " objects" : kind + " " + (namespace.isEmpty() ? "*" : namespace) + "/" + name;
    }
}
