package dev.toolgate.manifest;

import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;

/** A value that a policy gives verbatim, as a template or in CEL. */
public interface Value<T> {
    T of(Facts facts) throws ExpressionException;

    /** A value with what was written for it, by which two versions of a policy can be compared. */
    record Written<T>(String source, Value<T> value) implements Value<T> {
        @Override
        public T of(Facts facts) throws ExpressionException {
            return value.of(facts);
        }
    }

    record Constant<T>(T value) implements Value<T> {
        @Override
        public T of(Facts facts) {
            return value;
        }
    }
}
