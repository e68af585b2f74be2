package dev.toolgate.expression;

/** An evaluation failed. The message is one line, and in {@link Place#CREDENTIAL} it holds no evaluated value. */
public final class ExpressionException extends Exception {
    ExpressionException(String message) {
        super(message);
    }
}
