package dev.toolgate.manifest;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.syntax.Location;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a part of a manifest as text, so that parts which say the same are equal wherever they were written. */
public final class Fingerprint {
    private static final ClassValue<List<RecordComponent>> FIELDS = new ClassValue<>() {
        @Override
        protected List<RecordComponent> computeValue(Class<?> type) {
            return List.of(type.getRecordComponents());
        }
    };

    private final Map<Class<?>, String> understood;
    private final boolean withAudits;
    private final StringBuilder text = new StringBuilder();
    private final ListMultimap<String, String> others =
            MultimapBuilder.treeKeys().arrayListValues().build();

    private Fingerprint(Map<Class<?>, String> understood, boolean withAudits, @Nullable Object value) {
        this.understood = understood;
        this.withAudits = withAudits;
        write(value);
    }

    /** Of what bears on a verdict, which audit entries do not. */
    public static String of(@Nullable Object value) {
        return new Fingerprint(Map.of(), false, value).text.toString();
    }

    public static String withAudits(Policy policy) {
        return new Fingerprint(Map.of(), true, policy).text.toString();
    }

    private String part(@Nullable Object value) {
        return new Fingerprint(Map.of(), withAudits, value).text.toString();
    }

    /** The names of the fields that are not understood and that differ between two versions of an object. */
    public static Set<String> otherDifferences(
            @Nullable Object before, @Nullable Object after, Map<Class<?>, String> understood) {
        ListMultimap<String, String> was = new Fingerprint(understood, false, before).others;
        ListMultimap<String, String> is = new Fingerprint(understood, false, after).others;
        return Sets.filter(
                Sets.union(was.keySet(), is.keySet()), name -> !was.get(name).equals(is.get(name)));
    }

    private void write(@Nullable Object value) {
        if (value instanceof Location || (value instanceof Audit && !withAudits)) {
            return;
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
            set.stream().map(this::part).sorted().forEach(text::append);
        } else if (value instanceof Map<?, ?> map) {
            map.entrySet().stream()
                    .map(entry -> part(entry.getKey()) + part(entry.getValue()))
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
