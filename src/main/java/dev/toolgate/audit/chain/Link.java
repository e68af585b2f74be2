package dev.toolgate.audit.chain;

/** A place in a log's chain: the number of a line, and its hash. Before the first line they are 0 and the log's id. */
public record Link(long seq, String hash) {
    static Link parse(String text) {
        int colon = text.indexOf(':');
        return new Link(Long.parseLong(text.substring(0, colon)), text.substring(colon + 1));
    }

    @Override
    public String toString() {
        return seq + ":" + hash;
    }
}
