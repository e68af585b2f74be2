package dev.toolgate.manifest.read;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Node;
import java.util.List;
import java.util.TreeSet;

/** A digest of what a policy says. Layout, comments, quotes and the order of keys make no difference to it. */
final class PolicyDigest {
    private PolicyDigest() {}

    static HashCode of(Field content) {
        Hasher hasher = Hashing.sha256().newHasher();
        add(content, hasher);
        return hasher.hash();
    }

    private static void add(Field field, Hasher hasher) {
        if (field.is(Node.Mapping.class)) {
            hasher.putChar('{').putInt(field.keys().size());
            for (String key : new TreeSet<>(field.keys())) {
                add(field.get(key), hasher.putInt(key.length()).putUnencodedChars(key));
            }
        } else if (field.is(Node.Sequence.class)) {
            List<Field> items = field.items();
            hasher.putChar('[').putInt(items.size());
            items.forEach(item -> add(item, hasher));
        } else if (field.is(Node.Scalar.class)) {
            hasher.putChar('"').putInt(field.text().length()).putUnencodedChars(field.text());
        } else {
            hasher.putChar('~');
        }
    }
}
