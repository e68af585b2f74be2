package dev.toolgate.manifest.syntax;

import dev.toolgate.expression.Compiled;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Collects the errors of one file, or of one object in it. */
public final class Problems {
    private final String file;
    private final List<Problem> found = new ArrayList<>();
    private long weight;

    public Problems(String file) {
        this.file = file;
    }

    Location at(int line) {
        return new Location(file, line);
    }

    void add(int line, String field, String message) {
        found.add(new Problem(at(line), field, message));
    }

    /** Adds an entry to a mapping, unless its key is taken. */
    void putOnce(Map<String, Node> entries, String key, Node value) {
        Node first = entries.putIfAbsent(key, value);
        if (first != null) {
            String hint = key.equals("apiVersion") ? "; is a --- missing between two objects?" : "";
            add(value.line(), key, "duplicate key, first on line " + first.line() + hint);
        }
    }

    void weigh(long compiled) {
        weight += compiled;
    }

    boolean isOverweight() {
        return weight > Compiled.MAX_WEIGHT;
    }

    public boolean isEmpty() {
        return found.isEmpty();
    }

    public List<Problem> list() {
        return List.copyOf(found);
    }
}
