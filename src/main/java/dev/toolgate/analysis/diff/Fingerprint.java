package dev.toolgate.analysis.diff;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Audit;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.PolicyAnnotations;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.Value;
import dev.toolgate.manifest.syntax.Location;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a part of a manifest as text, so that parts which say the same are equal wherever they were written. */
final class Fingerprint {
    /** The fields that this package has been taught. A policy in which any other differs cannot be proved. */
    static final Map<Class<?>, String> UNDERSTOOD = ImmutableMap.<Class<?>, String>builder()
            .put(
                    SecurityProfile.class,
                    "id location annotations digest created priority selector rules tcpRules inputs audit")
            .put(Rule.class, "name location match actions")
            .put(Match.class, "domains paths methods ports schemes headers queryParams")
            .put(Actions.class, "bypass block mcpToolPolicy setHeaders removeHeaders tls callout token audit")
            .put(Actions.McpToolPolicy.class, "rules allowByDefault passUnsupportedVersion denyResponse")
            .put(Actions.McpRule.class, "method toolNames allow location")
            .put(Actions.Header.class, "name value template")
            .put(TokenTransformation.class, "source blocksOnFailure type")
            .put(TcpRule.class, "name location allow match")
            .put(TcpRule.Target.class, "cidrs ports")
            .put(TrafficPolicy.class, "id location annotations digest created priority selector egress ingress reach")
            .put(TrafficRule.class, "name location allow from to ports")
            .put(TrafficRule.Ports.class, "protocol first last")
            .put(
                    ToolGuard.class,
                    "id location annotations digest selector match denyAs hideDeniedTools tools require secrets resources prompts")
            .put(ToolGuard.Tool.class, "label location names require rateLimit pin marks approval")
            .put(ToolGuard.Requirement.class, "rule message")
            .put(ToolGuard.RateLimit.class, "calls per")
            .put(ToolGuard.Approval.class, "when timeout")
            .put(ToolGuard.Secrets.class, "inRequests inReplies exceptTools")
            .put(PolicyAnnotations.class, "observing silenced")
            .put(LabelSelector.class, "requirements")
            .buildOrThrow();

    private static final ClassValue<List<RecordComponent>> FIELDS = new ClassValue<>() {
        @Override
        protected List<RecordComponent> computeValue(Class<?> type) {
            return List.of(type.getRecordComponents());
        }
    };

    private final Map<Class<?>, String> understood;
    private final StringBuilder text = new StringBuilder();
    private final ListMultimap<String, String> others =
            MultimapBuilder.treeKeys().arrayListValues().build();

    private Fingerprint(Map<Class<?>, String> understood, @Nullable Object value) {
        this.understood = understood;
        write(value);
    }

    static String of(@Nullable Object value) {
        return new Fingerprint(Map.of(), value).text.toString();
    }

    /** The names of the fields that are not understood and that differ between two versions of an object. */
    static Set<String> otherDifferences(
            @Nullable Object before, @Nullable Object after, Map<Class<?>, String> understood) {
        ListMultimap<String, String> was = new Fingerprint(understood, before).others;
        ListMultimap<String, String> is = new Fingerprint(understood, after).others;
        return Sets.filter(
                Sets.union(was.keySet(), is.keySet()), name -> !was.get(name).equals(is.get(name)));
    }

    private void write(@Nullable Object value) {
        if (value instanceof Location || value instanceof Audit) {
            return; // neither bears on a verdict
        }
        text.append('(');
        if (value instanceof Value.Written<?> written) {
            write(written.source());
        } else if (value instanceof Record record) {
            text.append(record.getClass().getSimpleName());
            FIELDS.get(record.getClass()).forEach(field -> write(record, field));
        } else if (value instanceof List<?> list) {
            list.forEach(this::write);
        } else if (value instanceof Set<?> set) {
            set.stream().map(Fingerprint::of).sorted().forEach(text::append);
        } else if (value instanceof Map<?, ?> map) {
            map.entrySet().stream()
                    .map(entry -> of(entry.getKey()) + of(entry.getValue()))
                    .sorted()
                    .forEach(text::append);
        } else if (value != null) {
            // With its length, so that no text can pass for structure.
            String written = value.toString();
            text.append(written.length()).append(':').append(written);
        }
        text.append(')');
    }

    private void write(Record record, RecordComponent field) {
        int start = text.length();
        try {
            write(field.getAccessor().invoke(record));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        String known = understood.get(record.getClass());
        if (known != null && !(" " + known + " ").contains(" " + field.getName() + " ")) {
            others.put(field.getName(), text.substring(start));
        }
    }
}
