package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.ObjectId;
import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Informable;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a node's gateway asks of the cluster besides its policy: who is enrolled, and whether it is being uninstalled. */
public final class NodeApi implements Closeable {
    public static final String ENFORCE_LABEL = "toolgate.dev/enforce";

    private static final Logger LOG = LoggerFactory.getLogger(NodeApi.class);
    private static final String UNINSTALL_ANNOTATION = "toolgate.dev/uninstall";
    private static final String DAEMON_SET = "toolgate";
    private static final Duration POLL = Duration.ofMillis(500);

    private final ApiServer api;
    private final List<SharedIndexInformer<GenericKubernetesResource>> informers = new ArrayList<>();

    /** Makes no request yet. With no file, it finds the cluster as kubectl does. */
    public NodeApi(@Nullable Path kubeconfig) throws IOException {
        api = ApiServer.of(kubeconfig);
    }

    /** The names of the enrolled namespaces; empty until they have been listed. */
    public Supplier<Optional<Set<String>>> watchEnrolled(Runnable onChange) {
        SharedIndexInformer<GenericKubernetesResource> informer = follow(
                api.resources("v1", "Namespace", false).withLabel(ENFORCE_LABEL, "true"), "Namespaces", onChange);
        // The gateway's own namespace runs the uninstaller, which must not wait for a gateway.
        return () -> informer.hasSynced()
                ? Optional.of(informer.getStore().list().stream()
                        .map(namespace -> namespace.getMetadata().getName())
                        .filter(name -> !name.equals(api.client().getNamespace()))
                        .collect(Collectors.toSet()))
                : Optional.empty();
    }

    /** The Pods on that node that are not being deleted. */
    public Supplier<List<NodePod>> watchPods(String node) {
        SharedIndexInformer<GenericKubernetesResource> informer = follow(
                api.resources("v1", "Pod", true).inAnyNamespace().withField("spec.nodeName", node),
                "the node's Pods",
                () -> {});
        return () -> informer.getStore().list().stream()
                .filter(pod -> pod.getMetadata().getDeletionTimestamp() == null)
                .map(NodePod::of)
                .toList();
    }

    /** Records a Warning about a Pod, unless the same one is there already. */
    public void warn(ObjectId pod, String uid, String reason, String message) throws IOException {
        try {
            api.warn(pod, uid, 0, reason, message);
        } catch (KubernetesClientException e) {
            throw new IOException(ApiServer.why(e), e);
        }
    }

    /** Deleting the DaemonSet is not enough: a slip or a forced upgrade does that too, and must free no Pod. */
    public boolean isBeingUninstalled() throws IOException {
        try {
            GenericKubernetesResource found = daemonSet().get();
            return found != null
                    && found.getMetadata().getDeletionTimestamp() != null
                    && found.getMetadata().getAnnotations().containsKey(UNINSTALL_ANNOTATION);
        } catch (KubernetesClientException e) {
            throw new IOException(ApiServer.why(e), e);
        }
    }

    /** Has each node's gateway remove its rules and stop, and waits until all have stopped. */
    public void uninstall() throws IOException, InterruptedException {
        try {
            if (daemonSet().get() != null) {
                daemonSet()
                        .patch(
                                PatchContext.of(PatchType.JSON_MERGE),
                                "{\"metadata\":{\"annotations\":{\"" + UNINSTALL_ANNOTATION + "\":\"true\"}}}");
                daemonSet()
                        .withPropagationPolicy(DeletionPropagation.FOREGROUND)
                        .delete();
            }
            while (daemonSet().get() != null) {
                Thread.sleep(POLL.toMillis());
            }
        } catch (KubernetesClientException e) {
            throw new IOException("cannot remove the DaemonSet " + DAEMON_SET + ": " + ApiServer.why(e), e);
        }
    }

    @Override
    public void close() {
        informers.forEach(SharedIndexInformer::stop);
        api.close();
    }

    private Resource<GenericKubernetesResource> daemonSet() {
        return api.resources("apps/v1", "DaemonSet", true).withName(DAEMON_SET);
    }

    private SharedIndexInformer<GenericKubernetesResource> follow(
            Informable<GenericKubernetesResource> objects, String what, Runnable onChange) {
        AtomicReference<String> lastFailure = new AtomicReference<>("");
        SharedIndexInformer<GenericKubernetesResource> informer = objects.runnableInformer(0)
                .exceptionHandler((started, cause) -> {
                    if (!ApiServer.why(cause).equals(lastFailure.getAndSet(ApiServer.why(cause)))) {
                        LOG.warn("cannot follow {}, and will keep trying: {}", what, ApiServer.why(cause));
                    }
                    return true;
                })
                .addEventHandler(new ResourceEventHandler<>() {
                    @Override
                    public void onAdd(GenericKubernetesResource object) {
                        onChange.run();
                    }

                    @Override
                    public void onUpdate(GenericKubernetesResource before, GenericKubernetesResource after) {}

                    @Override
                    public void onDelete(GenericKubernetesResource object, boolean unknownState) {
                        onChange.run();
                    }
                });
        informers.add(informer);
        informer.start().thenRun(onChange);
        return informer;
    }
}
