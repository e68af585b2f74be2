package dev.toolgate.policy.callout;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.HeaderChange;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;

/** Headers as they are after some changes. Two views of the same headers and changes are equal. */
public record ChangedHeaders(Headers original, List<HeaderChange> changes) implements Headers {
    @Override
    public List<String> all(String name) {
        List<String> values = new ArrayList<>(original.all(name));
        for (HeaderChange change : changes) {
            if (change.name().equals(name)) {
                if (!change.append()) {
                    values.clear();
                }
                if (change.value() != null) {
                    values.add(change.value());
                }
            }
        }
        return values;
    }

    @Override
    public void forEach(String prefix, BiConsumer<String, String> action) {
        Set<String> changed = changes.stream()
                .map(HeaderChange::name)
                .filter(name -> name.startsWith(prefix))
                .collect(ImmutableSet.toImmutableSet());
        original.forEach(prefix, (name, value) -> {
            if (!changed.contains(name)) {
                action.accept(name, value);
            }
        });
        changed.forEach(name -> all(name).forEach(value -> action.accept(name, value)));
    }
}
