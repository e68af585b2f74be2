package dev.toolgate.audit;

import dev.toolgate.audit.chain.Chain;
import java.io.IOException;
import java.util.Queue;
import java.util.function.Consumer;

/** Where the lines of a log go. */
interface LineSink {
    /** One line on its way to the log. */
    interface Line {
        /** With its line end. */
        byte[] text();

        /** Where in a file the last attempt meant to put it, or -1. */
        long offset();

        /** Called before each attempt, so that after a crash one look shows whether the line arrived. */
        void writingAt(long offset);

        /** It is in the log, or has been counted as lost. */
        void lineDone();
    }

    /** Takes each line off the queue once it is written. After a failure, those that remain were not. */
    void write(Queue<? extends Line> lines) throws IOException;

    /** Takes off the queue the lines that a dead process had already written, as far as that can be told. */
    default void skipWritten(Queue<? extends Line> lines) throws IOException {}

    /** Tells its chain of an event, and signs what is owed. Does nothing if the log is not signed. */
    default void sign(Consumer<Chain> event) throws IOException {}

    /** How many lines it has removed to stay within its size. */
    default long rotatedAway() {
        return 0;
    }

    /** Makes its file again, if that has been moved away. */
    default void reopen() throws IOException {}
}
