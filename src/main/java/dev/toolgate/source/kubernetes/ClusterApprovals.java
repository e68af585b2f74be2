package dev.toolgate.source.kubernetes;

import com.google.common.base.CaseFormat;
import com.google.common.base.Strings;
import dev.toolgate.approval.Approval;
import dev.toolgate.approval.ApprovalStore;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.MixedOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.io.Closeable;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Approvals as ToolApproval objects in each Pod's namespace. The answer is the object's status, which the gateway has
 * no right to write. It spends one by deleting it.
 */
public final class ClusterApprovals implements ApprovalStore, Closeable {
    private static final String API_VERSION = "toolgate.dev/v1alpha1";
    private static final String KIND = "ToolApproval";
    private static final String CALLER = "toolgate.dev/caller";
    private static final String HOLDER = "toolgate.dev/holder";
    private static final int MAX_LABEL = 63;

    private final ApiServer api;

    ClusterApprovals(ApiServer api) {
        this.api = api;
    }

    /** With the rights of that kubeconfig, or of the one that kubectl would use. */
    public static ClusterApprovals open(@Nullable Path kubeconfig) throws IOException {
        return new ClusterApprovals(ApiServer.of(kubeconfig));
    }

    @Override
    public @Nullable Approval open(Approval asked) throws IOException {
        return request(() -> {
            int open = 0;
            for (GenericKubernetesResource object : objects()
                    .inNamespace(asked.namespace())
                    .withLabel(CALLER, callerLabel(asked))
                    .list()
                    .getItems()) {
                Approval found = read(object);
                if (!isLive(object)) {
                    named(found).delete();
                } else if (found.binding().equals(asked.binding())) {
                    String patch = JsonMapper.shared()
                            .writeValueAsString(Map.of(
                                    "metadata",
                                    Map.of(
                                            "annotations",
                                            Map.of(HOLDER, asked.standing().holder()))));
                    return read(named(found).patch(PatchContext.of(PatchType.JSON_MERGE), patch));
                } else {
                    open++;
                }
            }
            return open >= MAX_PER_CALLER
                    ? null
                    : read(objects().resource(write(asked)).create());
        });
    }

    @Override
    public Approval.@Nullable Standing standing(Approval approval) throws IOException {
        GenericKubernetesResource object = request(() -> named(approval).get());
        return object == null || object.isMarkedForDeletion()
                ? null
                : read(object).standing();
    }

    @Override
    public boolean spend(Approval approval) throws IOException {
        return request(() -> {
            GenericKubernetesResource object = named(approval).get();
            if (object == null || object.isMarkedForDeletion()) {
                return false;
            }
            Approval.Standing now = read(object).standing();
            return now.state() == Approval.State.APPROVED
                    && now.holder().equals(approval.standing().holder())
                    && !named(approval)
                            .lockResourceVersion(object.getMetadata().getResourceVersion())
                            .delete()
                            .isEmpty();
        });
    }

    @Override
    public void remove(Approval approval) throws IOException {
        request(() -> named(approval).delete());
    }

    /** Of every namespace, or only of the kubeconfig's for someone who may see no more. */
    @Override
    public List<Approval> list() throws IOException {
        return request(() -> {
            GenericKubernetesResourceList all;
            try {
                all = objects().inAnyNamespace().list();
            } catch (KubernetesClientException e) {
                if (e.getCode() != HttpURLConnection.HTTP_FORBIDDEN) {
                    throw e;
                }
                all = objects().inNamespace(api.ownNamespace()).list();
            }
            return all.getItems().stream()
                    .filter(ClusterApprovals::isLive)
                    .map(ClusterApprovals::read)
                    .sorted(Comparator.comparing(Approval::created))
                    .toList();
        });
    }

    @Override
    public boolean decide(String id, Approval.State state, String by) throws IOException {
        for (Approval approval : list()) {
            if (approval.id().equals(id) && approval.standing().state() == Approval.State.PENDING) {
                String patch = JsonMapper.shared()
                        .writeValueAsString(Map.of("status", Map.of("decision", spelling(state), "by", by)));
                request(() ->
                        named(approval).subresource("status").patch(PatchContext.of(PatchType.JSON_MERGE), patch));
                return true;
            }
        }
        return false;
    }

    /** The name by which the API server knows this client. */
    public String user() throws IOException {
        String review = request(() -> api.client()
                .raw(
                        "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                        "POST",
                        Map.of("apiVersion", "authentication.k8s.io/v1", "kind", "SelfSubjectReview")));
        return JsonMapper.shared()
                .readTree(review)
                .at("/status/userInfo/username")
                .asString("");
    }

    @Override
    public Duration pollInterval() {
        return Duration.ofSeconds(1);
    }

    @Override
    public void close() {
        api.close();
    }

    private static boolean isLive(GenericKubernetesResource object) {
        return !object.isMarkedForDeletion() && read(object).expires().isAfter(Instant.now());
    }

    private static GenericKubernetesResource write(Approval approval) {
        GenericKubernetesResource object = new GenericKubernetesResource();
        object.setApiVersion(API_VERSION);
        object.setKind(KIND);
        object.setMetadata(new ObjectMetaBuilder()
                .withNamespace(approval.namespace())
                .withName(approval.id())
                .addToLabels(CALLER, callerLabel(approval))
                .addToAnnotations(HOLDER, approval.standing().holder())
                // What a crashed gateway leaves behind goes with its Pod.
                .addNewOwnerReference()
                .withApiVersion("v1")
                .withKind("Pod")
                .withName(approval.pod())
                .withUid(approval.podUid())
                .endOwnerReference()
                .build());
        object.setAdditionalProperty(
                "spec",
                Map.of(
                        "pod",
                        approval.pod(),
                        "server",
                        approval.server(),
                        "tool",
                        approval.tool(),
                        "arguments",
                        approval.arguments(),
                        "rest",
                        approval.rest(),
                        "rule",
                        approval.rule(),
                        "expires",
                        approval.expires().toString(),
                        "binding",
                        approval.binding()));
        return object;
    }

    private static Approval read(GenericKubernetesResource object) {
        ObjectMeta meta = object.getMetadata();
        JsonNode fields = JsonMapper.shared().valueToTree(object.getAdditionalProperties());
        UnaryOperator<String> spec = name -> fields.path("spec").path(name).asString("");
        String decision = fields.at("/status/decision").asString("");
        Approval.State state = decision.isEmpty()
                ? Approval.State.PENDING
                : decision.equals(spelling(Approval.State.APPROVED)) ? Approval.State.APPROVED : Approval.State.DENIED;
        return new Approval(
                meta.getName(),
                Instant.parse(meta.getCreationTimestamp()),
                Instant.parse(spec.apply("expires")),
                meta.getNamespace(),
                spec.apply("pod"),
                meta.getOwnerReferences().stream()
                        .map(OwnerReference::getUid)
                        .findFirst()
                        .orElse(""),
                meta.getLabels().getOrDefault(CALLER, ""),
                spec.apply("binding"),
                spec.apply("server"),
                spec.apply("tool"),
                spec.apply("arguments"),
                spec.apply("rest"),
                spec.apply("rule"),
                new Approval.Standing(
                        meta.getAnnotations().getOrDefault(HOLDER, ""),
                        state,
                        Strings.emptyToNull(fields.at("/status/by").asString(""))));
    }

    private static String spelling(Approval.State state) {
        return CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, state.name());
    }

    private static String callerLabel(Approval approval) {
        return approval.caller().substring(0, MAX_LABEL);
    }

    private Resource<GenericKubernetesResource> named(Approval approval) {
        return objects().inNamespace(approval.namespace()).withName(approval.id());
    }

    private MixedOperation<
                    GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
            objects() {
        return api.resources(API_VERSION, KIND, true);
    }

    private static <T extends @Nullable Object> T request(Supplier<T> work) throws IOException {
        try {
            return work.get();
        } catch (KubernetesClientException | DateTimeException e) {
            throw new IOException("ToolApproval objects: " + ApiServer.why(e), e);
        }
    }
}
