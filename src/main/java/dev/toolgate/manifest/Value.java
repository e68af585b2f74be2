package dev.toolgate.manifest;

import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;

/** A value that a policy gives verbatim, as a template or in CEL. */
public interface Value<T> {
    T of(Facts facts) throws ExpressionException;
}
