package dev.toolgate.manifest.syntax;

import java.util.List;
import java.util.Map;

/** A parsed value, from YAML or JSON. The line of a mapping's value is the line of its key. */
public sealed interface Node {
    int MAX_DEPTH = 200;

    int line();

    Node at(int line);

    record Mapping(int line, Map<String, Node> entries) implements Node {
        @Override
        public Node at(int line) {
            return new Mapping(line, entries);
        }
    }

    record Sequence(int line, List<Node> items) implements Node {
        @Override
        public Node at(int line) {
            return new Sequence(line, items);
        }
    }

    /** Text as written; a quoted scalar is never a number or a boolean. */
    record Scalar(int line, String text, boolean quoted) implements Node {
        @Override
        public Node at(int line) {
            return new Scalar(line, text, quoted);
        }
    }

    record Null(int line) implements Node {
        @Override
        public Node at(int line) {
            return new Null(line);
        }
    }
}
