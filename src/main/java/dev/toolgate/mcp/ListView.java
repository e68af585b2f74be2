package dev.toolgate.mcp;

import java.util.function.Supplier;

/** Which entries of a server's lists are to be shown. */
public interface ListView {
    /**
     * Is asked once for each entry, in order.
     *
     * @param identity the entry's name, URI or URI template
     * @param digest works out the digest of the whole entry, as a pin holds it
     */
    boolean shows(ListKind kind, String identity, Supplier<String> digest);
}
