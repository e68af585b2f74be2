package dev.toolgate.source.kubernetes;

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
import org.jspecify.annotations.Nullable;

/**
 * A cluster as a gateway that started now would see it, read once. Nothing is watched or written.
 *
 * @param snapshot in which an invalid policy denies its hosts to the Pods that it selects
 * @param problems those of every invalid object
 */
public record ClusterCopy(Snapshot snapshot, List<Problem> problems) {
    /** With no {@code kubeconfig}, it finds the cluster as kubectl does. */
    public static ClusterCopy load(@Nullable Path kubeconfig, EngineOptions options, BlockedAddresses blockedAddresses)
            throws IOException {
        try (ApiServer api = ApiServer.of(kubeconfig)) {
            List<Manifest> objects = read(api, Query.WHOLE_KINDS);
            objects.addAll(read(
                    api,
                    objects.stream()
                            .flatMap(object -> Query.usedBy(object, options))
                            .filter(Query::isOnDemand)
                            .distinct()
                            .toList()));
            return new ClusterCopy(
                    Snapshot.of(objects, options, blockedAddresses),
                    objects.stream()
                            .flatMap(object -> object.problems().stream())
                            .toList());
        }
    }

    private static List<Manifest> read(ApiServer api, List<Query> queries) throws IOException {
        List<Manifest> objects = new ArrayList<>();
        for (Query query : queries) {
            try {
                api.list(
                        query,
                        object -> Optional.ofNullable(new TrimmedObject(query.kind(), object).read())
                                .ifPresent(objects::add));
            } catch (KubernetesClientException e) {
                if (!api.isCrdMissing(query.kind(), e)) {
                    throw new IOException("cannot list " + query + ": " + ApiServer.why(e), e);
                }
            }
        }
        return objects;
    }
}
