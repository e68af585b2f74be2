package dev.toolgate.expression;

/**
 * An evaluation failed. The message is one line. In {@link Place#CREDENTIAL} it quotes no value, as that could be the
 * token.
 */
public final class ExpressionException extends Exception {
    public ExpressionException(String message) {
        super(message);
    }
}
