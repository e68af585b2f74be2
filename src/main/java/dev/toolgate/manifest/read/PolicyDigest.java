package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Digest;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Node;
import java.math.BigInteger;
import java.util.List;
import java.util.TreeSet;

/** A digest of what a policy says. Layout, comments, quotes and the order of keys make no difference to it. */
final class PolicyDigest {
    private PolicyDigest() {}

    static BigInteger of(Field content) {
        Digest digest = new Digest();
        add(content, digest);
        return digest.finish();
    }

    private static void add(Field field, Digest digest) {
        if (field.is(Node.Mapping.class)) {
            digest.add('{').add(field.keys().size());
            for (String key : new TreeSet<>(field.keys())) {
                add(field.get(key), digest.add(key));
            }
        } else if (field.is(Node.Sequence.class)) {
            List<Field> items = field.items();
            digest.add('[').add(items.size());
            items.forEach(item -> add(item, digest));
        } else if (field.is(Node.Scalar.class)) {
            digest.add('"').add(field.text());
        } else {
            digest.add('~');
        }
    }
}
