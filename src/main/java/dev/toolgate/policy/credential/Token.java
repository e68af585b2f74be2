package dev.toolgate.policy.credential;

/** A credential, or why there is none. */
public sealed interface Token {
    record Value(String secret) implements Token {
        @Override
        public String toString() {
            return "a credential";
        }
    }

    /** {@code why} goes to the decision log, never to the caller. */
    record Missing(String why) implements Token {}
}
