package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The objects of a cluster as they are written, read once. Nothing is watched or written.
 *
 * @param snapshot in which an invalid policy denies its hosts to the Pods that it selects
 * @param problems those of every invalid object
 * @param differences where the gateways may decide otherwise than the snapshot does
 */
public record ClusterCopy(Snapshot snapshot, List<Problem> problems, List<String> differences) {
    /** With no {@code kubeconfig}, it finds the cluster as kubectl does. */
    public static ClusterCopy load(@Nullable Path kubeconfig, EngineOptions options, BlockedAddresses blockedAddresses)
            throws IOException {
        try (ApiServer api = ApiServer.of(kubeconfig)) {
            List<String> differences = new ArrayList<>();
            List<Manifest> objects = read(
                    api,
                    Query.WHOLE_KINDS,
                    (object, revision) -> difference(object, revision, options).ifPresent(differences::add));
            objects.addAll(read(
                    api,
                    objects.stream()
                            .flatMap(object -> Query.usedBy(object, options))
                            .filter(Query::isOnDemand)
                            .distinct()
                            .toList(),
                    (object, revision) -> {}));
            return new ClusterCopy(
                    Snapshot.of(objects, options, blockedAddresses),
                    objects.stream()
                            .flatMap(object -> object.problems().stream())
                            .toList(),
                    List.copyOf(differences));
        }
    }

    private static Optional<String> difference(Manifest object, Revision revision, EngineOptions options) {
        if (object instanceof InvalidObject && object.id().kind().isPolicy()) {
            return Optional.of(object.id() + " is taken here to have no valid version, but "
                    + reported(revision, Condition.PROGRAMMED, "Stale")
                            .map(message -> "the gateways report: " + message)
                            .orElse("a gateway that has an earlier one enforces that."));
        }
        boolean permitted = Query.namedBy(object).allMatch(query -> query.isReadableBy(object.id(), options));
        return reported(revision, Condition.RESOLVED_REFS, Reporter.NOT_PERMITTED)
                .filter(message -> permitted)
                .map(message -> object.id() + " may read more here than on the gateways, which report: " + message
                        + " Give this command their --secret-namespace and --shared-namespace.");
    }

    private static Optional<String> reported(Revision revision, String type, String reason) {
        return revision.conditions()
                .valueStream()
                .filter(entry -> entry.path("type").asString("").equals(type)
                        && entry.path("reason").asString("").equals(reason))
                .map(entry -> entry.path("message").asString(""))
                .findFirst();
    }

    private static List<Manifest> read(ApiServer api, List<Query> queries, BiConsumer<Manifest, Revision> each)
            throws IOException {
        List<Manifest> objects = new ArrayList<>();
        for (Query query : queries) {
            try {
                api.list(query, found -> {
                    TrimmedObject trimmed = new TrimmedObject(query.kind(), found);
                    Manifest object = trimmed.read();
                    if (object != null) {
                        objects.add(object);
                        each.accept(object, trimmed.revision());
                    }
                });
            } catch (KubernetesClientException e) {
                if (!api.isCrdMissing(query.kind(), e)) {
                    throw new IOException("cannot list " + query + ": " + ApiServer.why(e), e);
                }
            }
        }
        return objects;
    }
}
