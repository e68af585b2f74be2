package dev.toolgate.manifest;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Has one of the operator's providers judge a request, its reply, or both. A phase that is null makes no call. */
public record HttpCallout(
        String provider, @Nullable Phase request, @Nullable Phase response, boolean blocksOnFailure) {
    /**
     * What the provider is shown besides the metadata.
     *
     * @param headers null for none
     * @param maxBody in bytes; 0 if the body is not shown
     */
    public record Phase(@Nullable HeaderFilter headers, int maxBody) {
        public boolean showsBody() {
            return maxBody > 0;
        }
    }

    /** Only those headers, or all but those. The names are in lower case. */
    public record HeaderFilter(boolean only, Set<String> names) {
        public boolean shows(String name) {
            return names.contains(name) == only;
        }
    }
}
