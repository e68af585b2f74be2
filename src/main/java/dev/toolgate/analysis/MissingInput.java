package dev.toolgate.analysis;

/** A part of a call that the decision log does not hold. */
public enum MissingInput {
    /** The Pod is no longer known. */
    LABELS,
    HEADERS_AND_QUERY,
    /** The log cut it short. */
    WHOLE_PATH,
    /** Nothing read it, or its record says too little to build its like. */
    BODY,
    ARGUMENTS,
    /** Whether a tunnel carried TLS. */
    PROTOCOL
}
