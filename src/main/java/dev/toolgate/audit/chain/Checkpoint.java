package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Locale;

/** One signed line of a log's checkpoints file: why it was signed, and how far the log reached then. */
record Checkpoint(SignedJson json) {
    enum Event {
        /** Only that lines were written. */
        CHECKPOINT,
        START,
        STOP,
        POLICY,
        /** A dead process's journal has been written to the log. */
        RECOVER,
        ROTATE,
        EXPIRE,
        THIN,
        /** The current file was found moved or emptied. */
        VANISH,
        /** SIGHUP followed, so that was another tool's rotation. */
        REOPEN;

        final String code = name().toLowerCase(Locale.ROOT);
    }

    /** What {@link #file} is for standard output. */
    static final String STREAM = "-";

    boolean is(Event event) {
        return json.text("event").equals(event.code);
    }

    /** The log's id. */
    String log() {
        return json.text("log");
    }

    /** The log's name. */
    String file() {
        return json.text("file");
    }

    /** Its place in the checkpoints file, from 1. */
    long number() {
        return json.number("number");
    }

    /** The {@link #hash} of the one before it there. */
    String prev() {
        return json.text("prev");
    }

    /** The number of the oldest one that the file must still have. */
    long oldest() {
        return json.number("oldest");
    }

    Link head() {
        return new Link(json.number("seq"), json.text("hash"));
    }

    /** How many gateways have started and not stopped, those that were killed included. */
    long running() {
        return json.number("running");
    }

    /** Of a start: how many of the last lines another gateway had written and not yet signed. */
    long adopted() {
        return json.number("adopted");
    }

    /** How many lines have appeared since the checkpoint before, when no other gateway could have written them. */
    long foreign() {
        return json.number("foreign");
    }

    /** How many decisions have ever been counted as lost. */
    long lost() {
        return json.number("lost");
    }

    String time() {
        return json.text("time");
    }

    Extent extent() {
        return Extent.of(json);
    }

    String hash() {
        return Hashes.of(json.line().getBytes(UTF_8));
    }
}
