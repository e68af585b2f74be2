package dev.toolgate.source.kubernetes;

import static dev.toolgate.source.kubernetes.Condition.ACCEPTED;
import static dev.toolgate.source.kubernetes.Condition.PROGRAMMED;
import static dev.toolgate.source.kubernetes.Condition.RESOLVED_REFS;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.net.Text;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.index.Inventory;
import dev.toolgate.policy.input.EngineOptions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Computes the status conditions of each policy that a change may affect. Use it on the worker's thread only. */
final class Reporter {
    static final String NOT_PERMITTED = "RefNotPermitted";

    private static final int MAX_LISTED = 5;
    private static final int MAX_CHARACTERS = 1000;

    /**
     * The result of loading an object's newest generation.
     *
     * @param inForce the last generation that had no problems, or 0
     */
    private record LoadResult(String uid, long generation, long position, List<Problem> problems, long inForce) {}

    private record Fault(String reason, String message) {}

    private final StatusWriter writer;
    private final EngineOptions options;
    private final StatusSettings settings;
    private final PodIndex pods = new PodIndex();
    private final Map<ObjectId, LoadResult> results = new HashMap<>();
    private Set<ObjectId> touched = new HashSet<>();
    private boolean edited;

    Reporter(StatusWriter writer, EngineOptions options, StatusSettings settings) {
        this.writer = writer;
        this.options = options;
        this.settings = settings;
    }

    void observed(Revision revision) {
        if (revision.id().kind().isPolicy()) {
            writer.observed(revision);
        }
    }

    void loaded(Revision revision, List<Problem> problems, @Nullable LastGood inForce) {
        ObjectId id = revision.id();
        if (id.kind().isPolicy() || (id.kind() == Kind.SANDBOX && !problems.isEmpty())) {
            results.put(
                    id,
                    new LoadResult(
                            revision.uid(),
                            revision.generation(),
                            revision.position(),
                            problems,
                            inForce == null ? 0 : inForce.generation()));
            if (id.kind().isPolicy()) {
                edited = true;
                writer.keep(revision, inForce);
            }
            review(id);
        } else {
            forget(id);
        }
    }

    void forget(ObjectId id) {
        if (results.remove(id) != null || id.kind().isPolicy()) {
            writer.forget(id);
        }
    }

    void review(ObjectId policy) {
        touched.add(policy);
    }

    /** Marks the policies that select the Pod for review. Objects that are not Pods are ignored. */
    void podChanged(@Nullable Manifest before, @Nullable Manifest after, Snapshot snapshot) {
        if (before instanceof Pod old
                && after instanceof Pod pod
                && old.labels().equals(pod.labels())) {
            return;
        }
        if (before instanceof Pod pod) {
            pods.remove(pod);
            snapshot.selecting(pod).forEach(policy -> review(policy.id()));
        }
        if (after instanceof Pod pod) {
            pods.add(pod);
            snapshot.selecting(pod).forEach(policy -> review(policy.id()));
        }
    }

    /** Hands the writer a report for each policy under review. The snapshot must be in force already. */
    void report(Snapshot snapshot, ResourceWatches watches, Progress progress) {
        writer.advance(progress, edited);
        edited = false;
        Set<ObjectId> due = touched;
        touched = new HashSet<>();
        for (ObjectId id : due) {
            LoadResult result = results.get(id);
            if (result != null) {
                Manifest found = snapshot.inventory().get(id);
                List<Condition> conditions = found instanceof Policy policy
                        ? enforced(policy, result, resolvedRefs(policy, snapshot.inventory(), watches))
                        : quarantined(requireNonNull(found), result);
                writer.publish(new StatusReport(
                        id,
                        result.uid(),
                        result.generation(),
                        result.position(),
                        result.inForce(),
                        !settings.exactState() && found instanceof ToolGuard guard && guard.keepsState(),
                        conditions));
            }
        }
    }

    private List<Condition> enforced(Policy policy, LoadResult result, Condition resolvedRefs) {
        if (result.problems().isEmpty()) {
            return List.of(
                    Condition.met(ACCEPTED, ACCEPTED, "The policy is valid."),
                    resolvedRefs,
                    programmed(policy, result));
        }
        String outcome = "Generation " + result.inForce() + " stays in force"
                // An edit of annotations makes no new generation.
                + (result.inForce() == result.generation() ? ", with its earlier annotations." : ".");
        return List.of(rejected(result, outcome), resolvedRefs, Condition.unmet(PROGRAMMED, "Stale", outcome));
    }

    private static List<Condition> quarantined(Manifest invalid, LoadResult result) {
        String outcome = "No generation is in force; the Pods it selects are refused the hosts it names.";
        if (invalid.id().kind() == Kind.SANDBOX) {
            outcome = "Its Pod is refused every host.";
        } else if (invalid.scopes().isEmpty()) {
            outcome = "No generation is in force; it only observes, so nothing is refused.";
        }
        return List.of(
                rejected(result, outcome),
                Condition.unknown(RESOLVED_REFS, "Invalid", "The references of an invalid policy are not followed."),
                Condition.unmet(PROGRAMMED, "Quarantined", outcome));
    }

    private static Condition rejected(LoadResult result, String outcome) {
        List<String> errors =
                result.problems().stream().map(Problem::description).toList();
        return Condition.unmet(ACCEPTED, "Invalid", summary(errors) + " " + outcome);
    }

    private Condition programmed(Policy policy, LoadResult result) {
        if (!settings.enforcesPackets() && policy instanceof TrafficPolicy traffic && traffic.egress() == null) {
            return Condition.unmet(
                    PROGRAMMED, "NotEnforced", "It has only spec.ingress; the gateway sees only outbound TCP.");
        }
        List<String> unenforced = !settings.enforcesPackets() && policy instanceof TrafficPolicy traffic
                ? unenforced(traffic)
                : List.of();
        boolean idle =
                !policy.readsMarks() && pods.namespacesOf(policy).findAny().isEmpty();
        boolean observing = policy.annotations().observing();
        String message = "Generation " + result.generation()
                + (observing ? " only observes, and refuses nothing." : " is in force.")
                + (idle ? " Its selector matches no Pod." : "")
                + (unenforced.isEmpty()
                        ? ""
                        : " The gateway sees only outbound TCP, and does not enforce " + summary(unenforced));
        String reason = !unenforced.isEmpty() ? "PartlyEnforced" : idle ? "NoMatchingPods" : PROGRAMMED;
        return observing
                ? Condition.unmet(PROGRAMMED, "Observing", message)
                : Condition.met(PROGRAMMED, reason, message);
    }

    private static List<String> unenforced(TrafficPolicy policy) {
        return Stream.concat(
                        Stream.ofNullable(policy.ingress()).map(rules -> "spec.ingress"),
                        requireNonNull(policy.egress()).stream()
                                .flatMap(rule -> rule.ports().stream()
                                        .map(TrafficRule.Ports::protocol)
                                        .filter(protocol -> protocol != TrafficRule.Protocol.TCP)
                                        .map(protocol -> protocol + " in spec." + rule.name())))
                .distinct()
                .toList();
    }

    private Condition resolvedRefs(Policy policy, Inventory inventory, ResourceWatches watches) {
        List<Fault> faults = Query.namedBy(policy)
                .flatMap(query -> faults(policy, query, inventory, watches))
                .collect(Collectors.toCollection(ArrayList::new));
        if (!settings.hasProvider()
                && policy instanceof SecurityProfile profile
                && Query.credentials(profile, TokenTransformation.FromProvider.class)
                        .findAny()
                        .isPresent()) {
            faults.add(new Fault("NoCredentialProvider", "The gateway has no --credential-provider"));
        }
        return faults.isEmpty()
                ? Condition.met(RESOLVED_REFS, RESOLVED_REFS, "Everything it refers to exists.")
                : Condition.unmet(
                        RESOLVED_REFS, faults.get(0).reason(), summary(Lists.transform(faults, Fault::message)));
    }

    private Stream<Fault> faults(Policy policy, Query query, Inventory inventory, ResourceWatches watches) {
        if (query.isOnDemand()
                && query.namespace().isEmpty()
                && !options.secretNamespaces().isEmpty()) {
            return pods.namespacesOf(policy)
                    .sorted()
                    .flatMap(namespace -> faults(policy, query.in(namespace), inventory, watches));
        }
        if (query.isOnDemand() && !options.readsSecretsIn(query.namespace())) {
            return Stream.of(new Fault(
                    NOT_PERMITTED,
                    query + " is outside the gateway's --secret-namespace list (secrets.namespaces in the chart)"));
        }
        if (!query.isReadableBy(policy.id(), options)) {
            return Stream.of(new Fault(NOT_PERMITTED, query + " is in a namespace that this profile may not read"));
        }
        String listFailure = watches.listFailure(query);
        if (listFailure != null) {
            return Stream.of(new Fault("RefUnreadable", query + " cannot be read: " + listFailure));
        }
        return (query.namespace().isEmpty() ? pods.namespacesOf(policy).sorted() : Stream.of(query.namespace()))
                .map(namespace -> new ObjectId(query.kind(), namespace, query.name()))
                .flatMap(id -> Stream.ofNullable(fault(policy, id, inventory.get(id))));
    }

    private static @Nullable Fault fault(Policy policy, ObjectId id, @Nullable Manifest found) {
        if (found == null) {
            return new Fault("RefNotFound", id + " does not exist");
        }
        List<String> missing = found instanceof Secret secret && policy instanceof SecurityProfile profile
                ? secret.missing(Query.keysRead(profile, id))
                : List.of();
        return missing.isEmpty() ? null : new Fault("RefIncomplete", id + " has no " + String.join(", ", missing));
    }

    /** A sentence of bounded length, since the API server refuses a long message. */
    private static String summary(List<String> parts) {
        String listed = parts.stream()
                .limit(MAX_LISTED)
                .map(part -> Ascii.truncate(Text.printable(part), MAX_CHARACTERS, "..."))
                .collect(Collectors.joining("; "));
        int rest = parts.size() - MAX_LISTED;
        return rest > 0 ? listed + "; and " + rest + " more." : listed + (listed.endsWith("?") ? "" : ".");
    }
}
