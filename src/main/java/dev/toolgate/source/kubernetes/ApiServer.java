package dev.toolgate.source.kubernetes;

import static java.net.HttpURLConnection.HTTP_CONFLICT;
import static java.net.HttpURLConnection.HTTP_FORBIDDEN;
import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.net.Text;
import io.fabric8.kubernetes.api.Pluralize;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.ConfigBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.FilterWatchListDeletable;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.fabric8.kubernetes.client.utils.ApiVersionUtil;
import java.io.Closeable;
import java.io.IOException;
import java.net.http.HttpClient;
import java.nio.file.AccessMode;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The requests that the gateway makes of a cluster. Each throws {@link KubernetesClientException} if it fails. */
final class ApiServer implements Closeable {
    private static final long PAGE_SIZE = 500;

    /**
     * Never shut down; idle threads end by themselves. The client's own pools stop when it closes, and then reject the
     * work of its watches, which are still closing.
     */
    private static final Executor THREADS = Executors.newCachedThreadPool(new ThreadFactoryBuilder()
            .setNameFormat("toolgate-api-%d")
            .setDaemon(true)
            .build());

    private final KubernetesClient client;

    private ApiServer(KubernetesClient client) {
        this.client = client;
    }

    /** Makes no request yet. With no file, it finds the cluster as kubectl does. */
    static ApiServer of(@Nullable Path kubeconfig) throws IOException {
        try {
            Config config = kubeconfig == null ? Config.autoConfigure(null) : read(kubeconfig);
            // Without this check, the client would guess an address.
            if (config.getCurrentContext() == null
                    && (kubeconfig != null || System.getenv("KUBERNETES_SERVICE_HOST") == null)) {
                throw new IOException(
                        kubeconfig == null
                                ? "--kubernetes found no cluster: give --kubeconfig, set KUBECONFIG, or run in a Pod"
                                : kubeconfig + " has no current-context");
            }
            TokenFile.namedBy(config).ifPresent(config::setOauthTokenProvider);
            // Callers retry for themselves. An informer resumes its watch after at most 32 of these intervals.
            return new ApiServer(new KubernetesClientBuilder()
                    .withKubernetesSerialization(new Replies())
                    .withTaskExecutor(THREADS)
                    .withHttpClientFactory(new JdkHttpClientFactory() {
                        @Override
                        protected void additionalConfig(HttpClient.Builder builder) {
                            builder.executor(THREADS);
                        }
                    })
                    .withConfig(new ConfigBuilder(config)
                            .withUserAgent("toolgate")
                            .withRequestRetryBackoffLimit(0)
                            .withWatchReconnectInterval(100)
                            .build())
                    .build());
        } catch (RuntimeException e) {
            // A parser's message may quote the file, and with it a token.
            throw new IOException(
                    "cannot use " + requireNonNullElse(kubeconfig, "the default kubeconfig") + ": "
                            + (e instanceof KubernetesClientException ? why(e) : "it is not a valid kubeconfig"),
                    e);
        }
    }

    /** Links stay unresolved: the client reads the path again for a new token, and a Secret's mount swaps the target. */
    private static Config read(Path kubeconfig) throws IOException {
        kubeconfig.getFileSystem().provider().checkAccess(kubeconfig, AccessMode.READ);
        return Config.fromKubeconfig(kubeconfig.toAbsolutePath().toFile());
    }

    KubernetesClient client() {
        return client;
    }

    SharedIndexInformer<GenericKubernetesResource> informer(Query query) {
        return select(query).withLimit(PAGE_SIZE).runnableInformer(0);
    }

    /** The Pod's own namespace, or the kubeconfig's. */
    String ownNamespace() {
        return requireNonNullElse(client.getNamespace(), "default");
    }

    void list(Query query, Consumer<GenericKubernetesResource> each) {
        list(query, null, each);
    }

    void list(Query query, @Nullable String label, Consumer<GenericKubernetesResource> each) {
        String next = null;
        do {
            GenericKubernetesResourceList page = select(query)
                    .list(new ListOptionsBuilder()
                            .withLimit(PAGE_SIZE)
                            .withLabelSelector(label)
                            .withContinue(next)
                            .build());

            page.getItems().forEach(each);
            next = page.getMetadata().getContinue();
        } while (!Strings.isNullOrEmpty(next));
    }

    /**
     * Whether a list failed because the kind's CRD is not installed. The status cannot tell: any proxy on the way may
     * answer 404, and RBAC answers 403 even for a kind that does not exist. So a discovery document must leave it out.
     */
    boolean isCrdMissing(Kind kind, Throwable failure) {
        if ((!kind.isPolicy() && kind != Kind.SANDBOX)
                || (code(failure) != HTTP_NOT_FOUND && code(failure) != HTTP_FORBIDDEN)) {
            return false;
        }
        try {
            JsonNode resources = discover("/apis/" + kind.apiVersion());
            if (resources.path("kind").asString("").equals("APIResourceList")) {
                return !resources.findValuesAsString("name").contains(plural(kind.toString()));
            }
            JsonNode groups = discover("/apis");
            return groups.path("kind").asString("").equals("APIGroupList")
                    && !groups.findValuesAsString("groupVersion").contains(kind.apiVersion());
        } catch (KubernetesClientException | JacksonException unknown) {
            return false;
        }
    }

    /** A missing node for a 404. */
    private JsonNode discover(String path) {
        return JsonMapper.shared().readTree(Strings.nullToEmpty(client.raw(path)));
    }

    /** Fails with 409 if the object is no longer at that revision. */
    Revision patchStatus(Revision revision, JsonNode status) {
        ObjectId id = revision.id();
        ObjectNode patch = JsonNodeFactory.instance.objectNode().set("status", status);
        patch.putObject("metadata").put("resourceVersion", revision.resourceVersion());
        return Revision.of(
                id.kind(),
                resources(id.kind())
                        .resource(stub(id))
                        .subresource("status")
                        .patch(PatchContext.of(PatchType.JSON_MERGE), patch.toString()));
    }

    /** Creates or replaces it. */
    void applyConfigMap(ObjectId id, String label, Map<String, String> data) {
        GenericKubernetesResource object = stub(id);
        object.getMetadata().setLabels(Map.of(label, "true"));
        object.setAdditionalProperty("data", data);
        resources(id.kind())
                .resource(object)
                .fieldManager("toolgate")
                .forceConflicts()
                .serverSideApply();
    }

    /** Does nothing if it is gone already. */
    void delete(ObjectId id) {
        resources(id.kind()).resource(stub(id)).delete();
    }

    /** Records a Warning about an object, unless the same one is there already. */
    void warn(ObjectId id, String uid, long generation, String reason, String message) {
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        HashCode digest = Hashing.murmur3_128().hashUnencodedChars(uid + generation + message);
        Event event = new EventBuilder()
                .withNewMetadata()
                .withName("toolgate." + digest)
                .withNamespace(id.kind().isGlobal() ? "default" : id.namespace())
                .endMetadata()
                .withNewInvolvedObject()
                .withApiVersion(id.kind().apiVersion())
                .withKind(id.kind().toString())
                .withNamespace(Strings.emptyToNull(id.namespace()))
                .withName(id.name())
                .withUid(uid)
                .endInvolvedObject()
                .withType("Warning")
                .withReason(reason)
                .withMessage(message)
                .withNewSource("toolgate", null)
                .withFirstTimestamp(now)
                .withLastTimestamp(now)
                .withCount(1)
                .build();
        try {
            client.resource(event).create();
        } catch (KubernetesClientException e) {
            if (e.getCode() != HTTP_CONFLICT) {
                throw e;
            }
        }
    }

    /** A cheap health check. Like a watch, it needs the API server, etcd and the gateway's permissions. */
    void ping() {
        select(new Query(Kind.POD, "", ""))
                .list(new ListOptionsBuilder().withLimit(1L).build());
    }

    /** An object with nothing but its name. */
    static GenericKubernetesResource stub(ObjectId id) {
        GenericKubernetesResource stub = new GenericKubernetesResource();
        stub.setApiVersion(id.kind().apiVersion());
        stub.setKind(id.kind().toString());
        stub.setMetadata(new ObjectMetaBuilder()
                .withNamespace(Strings.emptyToNull(id.namespace()))
                .withName(id.name())
                .build());
        return stub;
    }

    /** The HTTP status behind a failure, or 0 if the server gave none. */
    static int code(Throwable failure) {
        return status(failure).map(Status::getCode).orElse(0);
    }

    static String why(Throwable failure) {
        Throwable root = Throwables.getRootCause(failure);
        return Text.printable(status(failure)
                .map(Status::getMessage)
                .orElseGet(() -> root.getMessage() == null ? "the API server does not answer" : root.getMessage()));
    }

    @Override
    public void close() {
        client.close();
    }

    private static Optional<Status> status(Throwable failure) {
        return Throwables.getCausalChain(failure).stream()
                .flatMap(cause -> cause instanceof KubernetesClientException e
                        ? Stream.ofNullable(e.getStatus())
                        : Stream.empty())
                .findFirst();
    }

    private FilterWatchListDeletable<
                    GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            select(Query query) {
        var all = resources(query.kind());
        var scoped = query.namespace().isEmpty() ? all.inAnyNamespace() : all.inNamespace(query.namespace());
        return query.name().isEmpty() ? scoped : scoped.withField("metadata.name", query.name());
    }

    private MixedOperation<
                    GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            resources(Kind kind) {
        return resources(kind.apiVersion(), kind.toString(), !kind.isGlobal());
    }

    MixedOperation<GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            resources(String apiVersion, String kind, boolean namespaced) {
        return client.genericKubernetesResources(new ResourceDefinitionContext.Builder()
                .withGroup(ApiVersionUtil.trimGroupOrNull(apiVersion))
                .withVersion(ApiVersionUtil.trimVersion(apiVersion))
                .withKind(kind)
                .withPlural(plural(kind))
                .withNamespaced(namespaced)
                .build());
    }

    private static String plural(String kind) {
        return Pluralize.toPlural(Ascii.toLowerCase(kind));
    }
}
